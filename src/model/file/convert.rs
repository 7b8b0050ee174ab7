//! Between a [`Model`] and the types of its file.

use super::format::{self, MaskRule, SavedModel, Settings};
use crate::classify::crf::Crf;
use crate::classify::{Classifier, EdgeFeatures, Network, Parameters, Tensors};
use crate::features::{
    Channel, Channels, Crop, Exposure, FeatureConfig, FeatureSpec, FeatureTransform, Scale, TaughtExposure,
    filter_bank, pretrained,
};
use crate::imaging::{Framing, IntensityRange};
use crate::labels::{Class, Unit};
use crate::math::Standardiser;
use crate::model::{
    CrfStage, Detail, Detector, DisplaySom, FittedSom, Levelling, Memory, Model, NoveltyDetector, Outside, PartCells,
    PixelScale, PixelStage,
};
use crate::{Result, ensure, error};

/// In all. It keeps the settings far below the 100 MB that safetensors allows a header, however they are escaped.
const MAX_NAME_BYTES: usize = 4_000_000;

pub fn save(model: &Model) -> SavedModel {
    let config = &model.config;
    let class = |class: &Class| format::Class {
        id: class.id,
        name: class.name.clone(),
        colour: class.colour,
        sensitivity: (class.sensitivity != 0).then_some(class.sensitivity),
    };
    let mut tensors = Tensors::default();
    let settings = Settings {
        features: config.spec().to_versioned(),
        network: network_of(config),
        patch: config.unit.patch_side(),
        long_side: match config.scale {
            Scale::Native => None,
            Scale::Fit(side) => Some(side),
        },
        crop: config.crop.0,
        range: config.range.map(save_range),
        classes: model.classes.iter().map(class).collect(),
        transform: save_transform(&model.transform, &mut tensors),
        classifier: save_classifier(&model.classifier, &mut tensors),
        crf: model.context.as_ref().map(|stage| save_crf(stage, &mut tensors)),
        mask: match model.detail {
            Detail::Patches => MaskRule::Patches,
            Detail::Context => MaskRule::PatchesInContext,
            Detail::Pixels => MaskRule::AlongEdges,
            Detail::Discs => MaskRule::Discs,
        },
        display: model.display.as_ref().map(|display| save_display(display, &mut tensors)),
        novelty: model.novelty.as_ref().map(|detector| save_novelty(detector, &mut tensors)),
        framing: (!model.framing.is_whole()).then(|| save_framing(model.framing)),
        channels: (!config.channels.are_plain()).then(|| save_channels(&config.channels)),
        exposure: model.exposure.map(|taught| [taught.overall.low, taught.least_high, taught.overall.high]),
        pixels: model.pixels.as_ref().map(|stage| save_pixels(stage, &mut tensors)),
        detector: model.detector.as_ref().map(|detector| save_detector(detector, &mut tensors)),
    };
    SavedModel { settings, tensors }
}

/// The model, if it is whole and this release understands all of it.
pub fn restore(saved: SavedModel) -> Result<Model> {
    let name_bytes: usize = saved.settings.classes.iter().map(|class| class.name.len()).sum();
    ensure!(name_bytes <= MAX_NAME_BYTES, "its classes' names are too long");
    let tensor_names: Vec<String> = saved.tensors.0.keys().cloned().collect();
    let model = assemble(saved)?;
    ensure!(model.is_consistent(), "its parts do not fit each other");
    // A tensor that the model would not save again belongs to a stage that it lacks.
    let used = save(&model).tensors;
    if let Some(unused) = tensor_names.iter().find(|name| !used.contains(name)) {
        return Err(error!("the tensor {unused} is unknown here; update Textonic"));
    }
    Ok(model)
}

fn assemble(SavedModel { settings, mut tensors }: SavedModel) -> Result<Model> {
    let config = FeatureConfig {
        features: FeatureSpec::parse_saved(&settings.features)?,
        unit: Unit::of_patch_side(settings.patch),
        scale: settings.long_side.map_or(Scale::Native, Scale::Fit),
        crop: Crop(settings.crop),
        range: settings.range.map(restore_range),
        channels: settings.channels.map(restore_channels).unwrap_or_default(),
        finds_defects: settings.detector.is_some(),
    };
    config.check()?;
    ensure!(!config.features.is_auto(), "it does not name its features");
    ensure!(settings.network == network_of(&config), "its network is unknown here; update Textonic");
    let class_count = settings.classes.len();
    let class = |format::Class { id, name, colour, sensitivity }| Class {
        id,
        name,
        colour,
        sensitivity: sensitivity.unwrap_or(0),
    };
    Ok(Model {
        framing: settings.framing.map(restore_framing).transpose()?.unwrap_or_default(),
        detector: settings.detector.map(|saved| restore_detector(saved, &config, &mut tensors)).transpose()?,
        config,
        classes: settings.classes.into_iter().map(class).collect(),
        detail: match settings.mask {
            MaskRule::Patches => Detail::Patches,
            MaskRule::PatchesInContext => Detail::Context,
            MaskRule::AlongEdges => Detail::Pixels,
            MaskRule::Discs => Detail::Discs,
        },
        transform: restore_transform(settings.transform, &mut tensors)?,
        classifier: restore_classifier(settings.classifier, class_count, &mut tensors)?,
        context: settings.crf.map(|crf| restore_crf(crf, class_count, &mut tensors)).transpose()?,
        pixels: settings.pixels.map(|pixels| restore_pixels(pixels, &mut tensors)).transpose()?,
        display: settings.display.map(|display| restore_display(display, &mut tensors)).transpose()?,
        novelty: settings.novelty.map(|novelty| restore_novelty(novelty, &mut tensors)).transpose()?,
        exposure: settings
            .exposure
            .map(|[low, least_high, high]| TaughtExposure { overall: Exposure { low, high }, least_high }),
    })
}

fn network_of(config: &FeatureConfig) -> Option<String> {
    config.uses_network().then(|| pretrained::SOURCE_SHA256.into())
}

fn save_range(range: IntensityRange) -> [f32; 2] {
    [range.black, range.white]
}

fn restore_range([black, white]: [f32; 2]) -> IntensityRange {
    IntensityRange { black, white }
}

fn save_channels(channels: &Channels) -> format::Channels {
    let channel = |Channel { index, name, range }| format::Channel { index, name, range: range.map(save_range) };
    format::Channels { count: channels.count, used: channels.used.iter().cloned().map(channel).collect() }
}

fn restore_channels(saved: format::Channels) -> Channels {
    let channel = |format::Channel { index, name, range }| Channel { index, name, range: range.map(restore_range) };
    Channels { count: saved.count, used: saved.used.into_iter().map(channel).collect() }
}

fn save_framing(Framing { region, zoom, frame_size }: Framing) -> format::Framing {
    format::Framing { region, zoom, frame_size }
}

fn restore_framing(format::Framing { region, zoom, frame_size }: format::Framing) -> Result<Framing> {
    let framing = Framing { region, zoom, frame_size };
    framing.check()?;
    Ok(framing)
}

fn save_transform(transform: &FeatureTransform, tensors: &mut Tensors) -> format::Transform {
    if let Some(columns) = &transform.columns {
        tensors.put_indices("transform.columns", columns.iter().map(|&column| column as u32));
    }
    if let Some(scaler) = &transform.scaler {
        tensors.put_vector("transform.centre", &scaler.centre);
        tensors.put_vector("transform.gain", &scaler.gain);
    }
    let baselines = (!transform.baselines.is_empty()).then(|| transform.baselines.clone());
    format::Transform { baselines, rest: transform.rest }
}

fn restore_transform(saved: format::Transform, tensors: &mut Tensors) -> Result<FeatureTransform> {
    let mut own = tensors.group("transform");
    let mut transform = FeatureTransform {
        baselines: saved.baselines.unwrap_or_default(),
        rest: saved.rest,
        ..FeatureTransform::default()
    };
    if own.contains("columns") {
        transform.columns = Some(own.indices("columns")?);
    }
    if own.contains("centre") || own.contains("gain") {
        transform.scaler = Some(Standardiser { centre: own.vector("centre")?, gain: own.vector("gain")? });
    }
    Ok(transform)
}

fn save_classifier(classifier: &Classifier, tensors: &mut Tensors) -> format::Classifier {
    let parameters = classifier.parameters();
    tensors.put_group("classifier", parameters.tensors);
    format::Classifier {
        method: classifier.method().map(|method| method.to_string()),
        rooted: classifier.rooted,
        settings: parameters.settings,
    }
}

fn restore_classifier(saved: format::Classifier, classes: usize, tensors: &mut Tensors) -> Result<Classifier> {
    let method = saved.method.as_deref().map(str::parse).transpose()?;
    let parameters = Parameters { settings: saved.settings, tensors: tensors.group("classifier") };
    Classifier::load(method, parameters, classes, saved.rooted)
}

fn save_crf(stage: &CrfStage, tensors: &mut Tensors) -> format::Crf {
    let mut own = stage.edge_features.save();
    own.put_vector("weights", &stage.crf.weights);
    tensors.put_group("crf", own);
    format::Crf { directed: stage.crf.directed }
}

fn restore_crf(saved: format::Crf, classes: usize, tensors: &mut Tensors) -> Result<CrfStage> {
    let mut own = tensors.group("crf");
    let crf = Crf { classes, directed: saved.directed, weights: own.vector("weights")? };
    Ok(CrfStage::new(EdgeFeatures::load(&mut own)?, crf))
}

fn save_pixels(stage: &PixelStage, tensors: &mut Tensors) -> format::Pixels {
    tensors.put_group("pixels.fine", stage.fine.to_tensors());
    if let Some(coarse) = &stage.coarse {
        tensors.put_group("pixels.coarse", coarse.to_tensors());
    }
    if let Some(axes) = &stage.token_axes {
        tensors.put_matrix("pixels.token_axes", axes);
    }
    format::Pixels {
        filters: filter_bank::VERSION,
        scale: match stage.scale {
            PixelScale::Shrunk(factor) => format::PixelScale::Shrink(factor),
            PixelScale::Fit(side) => format::PixelScale::LongSide(side),
        },
        colours: stage.colours,
        levelling: stage.levelling.map(|levelling| [levelling.usual_mean, levelling.min_spread]),
        weight: stage.weight,
    }
}

fn restore_pixels(saved: format::Pixels, tensors: &mut Tensors) -> Result<PixelStage> {
    ensure!(saved.filters == filter_bank::VERSION, "its filters for pixels are unknown here; update Textonic");
    let mut coarse = tensors.group("pixels.coarse");
    Ok(PixelStage {
        scale: match saved.scale {
            format::PixelScale::Shrink(factor) => PixelScale::Shrunk(factor),
            format::PixelScale::LongSide(side) => PixelScale::Fit(side),
        },
        colours: saved.colours,
        token_axes: tensors.contains("pixels.token_axes").then(|| tensors.matrix("pixels.token_axes")).transpose()?,
        levelling: saved.levelling.map(|[usual_mean, min_spread]| Levelling { usual_mean, min_spread }),
        coarse: (!coarse.0.is_empty()).then(|| Network::from_tensors(&mut coarse)).transpose()?,
        fine: Network::from_tensors(&mut tensors.group("pixels.fine"))?,
        weight: saved.weight,
    })
}

fn save_detector(detector: &Detector, tensors: &mut Tensors) -> format::Detector {
    let mut own = Tensors::default();
    detector.memory.save(&mut own);
    own.put_scalar("limit", detector.limit);
    if let Some(scaler) = &detector.scaler {
        own.put_vector("centre", &scaler.centre);
        own.put_vector("gain", &scaler.gain);
    }
    tensors.put_group("detector", own);
    format::Detector { outside: detector.outside.to_lines() }
}

fn restore_detector(saved: format::Detector, config: &FeatureConfig, tensors: &mut Tensors) -> Result<Detector> {
    let mut own = tensors.group("detector");
    let mut scaler = None;
    if !config.uses_network() {
        scaler = Some(Standardiser { centre: own.vector("centre")?, gain: own.vector("gain")? });
    }
    Ok(Detector {
        memory: Memory::load(&mut own, PartCells::dims(config))?,
        scaler,
        outside: Outside::from_lines(&saved.outside),
        limit: own.scalar("limit")?,
    })
}

fn save_display(display: &DisplaySom, tensors: &mut Tensors) -> format::Display {
    let mut own = Parameters::default();
    own.put_som(&display.fitted_som.som);
    own.tensors.put_indices("node_classes", display.node_classes.iter().copied());
    let transform = save_transform(&display.fitted_som.transform, &mut own.tensors);
    tensors.put_group("display", own.tensors);
    format::Display { transform, som: own.settings }
}

fn restore_display(saved: format::Display, tensors: &mut Tensors) -> Result<DisplaySom> {
    let mut own = Parameters { settings: saved.som, tensors: tensors.group("display") };
    let fitted_som = FittedSom { transform: restore_transform(saved.transform, &mut own.tensors)?, som: own.som()? };
    Ok(DisplaySom::new(fitted_som, own.tensors.indices("node_classes")?))
}

fn save_novelty(detector: &NoveltyDetector, tensors: &mut Tensors) -> format::Novelty {
    tensors.put_matrix("novelty.prototypes", &detector.prototypes);
    tensors.put_scalar("novelty.distance_limit", detector.distance_limit);
    if let Some(limit) = detector.classifier_limit {
        tensors.put_scalar("novelty.classifier_limit", limit);
    }
    if let Some(limit) = detector.mask_limit {
        tensors.put_scalar("novelty.mask_limit", limit);
    }
    format::Novelty { distance: detector.distance.to_string() }
}

fn restore_novelty(saved: format::Novelty, tensors: &mut Tensors) -> Result<NoveltyDetector> {
    let mut own = tensors.group("novelty");
    let mut optional = |name| own.contains(name).then(|| own.scalar(name)).transpose();
    let classifier_limit = optional("classifier_limit")?;
    let mask_limit = optional("mask_limit")?;
    let prototypes = own.matrix("prototypes")?;
    let detector =
        NoveltyDetector::new(saved.distance.parse()?, prototypes, own.scalar("distance_limit")?, classifier_limit);
    Ok(detector.with_mask_limit(mask_limit))
}
