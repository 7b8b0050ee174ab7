//! The JSON of a project's `settings` record, and its conversion from and to the engine's types.
//!
//! The names here are the format, and do not follow the engine's. The defaults are those of format 1, so a key that is
//! left out means the same whatever the engine's defaults become.

use super::saved_objects::SavedObjects;
use super::{DefectSettings, Settings};
use crate::features::{Channel, Channels, Crop, FeatureConfig, FeatureSpec, Scale};
use crate::imaging::{Framing, IntensityRange, PixelSize};
use crate::labels::Unit;
use crate::maps::{IsomapOptions, Neighbourhood, SomOptions};
use crate::measure::{Calibration, ObjectSettings, SizeSource};
use crate::model::Outside;
use crate::train::defects::FalseAlarms;
use crate::train::{MapSettings, TrainingOptions};
use crate::{Result, classify};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedSettings {
    recipe: SavedRecipe,
    training: SavedTraining,
    map: SavedMap,
    microns_per_pixel: Option<f64>,
    /// Whether that was not typed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    from_scale_bar: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    framing: Option<SavedFraming>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shown_channels: Vec<usize>,
    /// Only in a project that finds defects.
    #[serde(skip_serializing_if = "Option::is_none")]
    defects: Option<SavedDefects>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<SavedObjects>,
}

#[derive(Serialize, Deserialize)]
struct SavedDefects {
    /// In percent.
    false_alarms: f32,
    outside: Vec<String>,
}

impl SavedDefects {
    fn of(settings: &DefectSettings) -> Self {
        Self { false_alarms: settings.false_alarms.percent(), outside: settings.outside.to_lines() }
    }

    fn restore(self) -> Result<DefectSettings> {
        Ok(DefectSettings {
            false_alarms: FalseAlarms::new(self.false_alarms)?,
            outside: Outside::from_lines(&self.outside),
        })
    }
}

impl SavedSettings {
    pub fn of(settings: &Settings) -> Self {
        Self {
            recipe: SavedRecipe::of(&settings.config),
            training: SavedTraining::of(&settings.training),
            map: SavedMap::of(&settings.map),
            microns_per_pixel: settings.default_calibration.map(|own| own.size.width),
            from_scale_bar: settings.default_calibration.is_some_and(|own| own.source == SizeSource::ScaleBar),
            framing: (settings.framing != Framing::default()).then(|| SavedFraming::of(settings.framing)),
            shown_channels: settings.shown_channels.clone(),
            defects: settings.config.finds_defects.then(|| SavedDefects::of(&settings.defects)),
            objects: (settings.objects != ObjectSettings::default())
                .then(|| SavedObjects::of(settings.objects.clone())),
        }
    }

    pub fn restore(self) -> Result<Settings> {
        let source = if self.from_scale_bar { SizeSource::ScaleBar } else { SizeSource::Typed };
        Ok(Settings {
            config: FeatureConfig { finds_defects: self.defects.is_some(), ..self.recipe.restore()? },
            defects: self.defects.map(SavedDefects::restore).transpose()?.unwrap_or_default(),
            training: self.training.restore()?,
            map: self.map.restore()?,
            default_calibration: self
                .microns_per_pixel
                .and_then(PixelSize::square)
                .map(|size| Calibration { size, source }),
            framing: self.framing.unwrap_or_default().restore()?,
            shown_channels: self.shown_channels,
            objects: self.objects.map(SavedObjects::restore).unwrap_or_default(),
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct SavedFraming {
    region: Option<[f32; 4]>,
    zoom: Option<f32>,
    frame_size: Option<[usize; 2]>,
}

impl SavedFraming {
    fn of(Framing { region, zoom, frame_size }: Framing) -> Self {
        Self { region, zoom, frame_size }
    }

    fn restore(self) -> Result<Framing> {
        let framing = Framing { region: self.region, zoom: self.zoom, frame_size: self.frame_size };
        framing.check()?;
        Ok(framing)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct SavedRecipe {
    pub features: String,
    pub patch: Option<usize>,
    scale: SavedScale,
    crop: [usize; 4],
    range: Option<SavedRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    channels: Option<SavedChannels>,
}

#[derive(Serialize, Deserialize)]
struct SavedChannels {
    count: usize,
    used: Vec<SavedChannel>,
}

#[derive(Serialize, Deserialize)]
struct SavedChannel {
    index: usize,
    name: String,
    range: Option<SavedRange>,
}

impl SavedChannels {
    fn of(channels: &Channels) -> Self {
        let channel = |Channel { index, name, range }| SavedChannel { index, name, range: range.map(SavedRange::of) };
        Self { count: channels.count, used: channels.used.iter().cloned().map(channel).collect() }
    }

    fn restore(self) -> Channels {
        let channel =
            |SavedChannel { index, name, range }| Channel { index, name, range: range.map(SavedRange::restore) };
        Channels { count: self.count, used: self.used.into_iter().map(channel).collect() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedScale {
    Native,
    Fit(usize),
}

#[derive(Serialize, Deserialize)]
pub struct SavedRange {
    black: f32,
    white: f32,
}

impl SavedRange {
    pub fn of(IntensityRange { black, white }: IntensityRange) -> Self {
        Self { black, white }
    }

    pub fn restore(self) -> IntensityRange {
        IntensityRange { black: self.black, white: self.white }
    }
}

impl Default for SavedRecipe {
    fn default() -> Self {
        Self {
            features: "auto".into(),
            patch: None,
            scale: SavedScale::Native,
            crop: [0; 4],
            range: None,
            channels: None,
        }
    }
}

impl SavedRecipe {
    pub fn of(config: &FeatureConfig) -> Self {
        Self {
            features: config.features.to_string(),
            patch: config.unit.patch_side(),
            scale: match config.scale {
                Scale::Native => SavedScale::Native,
                Scale::Fit(side) => SavedScale::Fit(side),
            },
            crop: config.crop.0,
            range: config.range.map(SavedRange::of),
            channels: (!config.channels.are_plain()).then(|| SavedChannels::of(&config.channels)),
        }
    }

    pub fn restore(self) -> Result<FeatureConfig> {
        Ok(FeatureConfig {
            features: FeatureSpec::parse_saved(&self.features)?,
            unit: Unit::of_patch_side(self.patch),
            scale: match self.scale {
                SavedScale::Native => Scale::Native,
                SavedScale::Fit(side) => Scale::Fit(side),
            },
            crop: Crop(self.crop),
            range: self.range.map(SavedRange::restore),
            channels: self.channels.map(SavedChannels::restore).unwrap_or_default(),
            finds_defects: false,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct SavedTraining {
    classifier: SavedClassifier,
    detail: String,
    isotropic: bool,
    keyframes: Option<usize>,
    selection: String,
    bins: Option<usize>,
}

impl Default for SavedTraining {
    fn default() -> Self {
        Self {
            classifier: SavedClassifier::default(),
            detail: "pixels".into(),
            isotropic: false,
            keyframes: None,
            selection: "class-som".into(),
            bins: None,
        }
    }
}

impl SavedTraining {
    fn of(options: &TrainingOptions) -> Self {
        Self {
            classifier: SavedClassifier::of(&options.classifier),
            detail: options.detail.to_string(),
            isotropic: options.isotropic,
            keyframes: options.keyframes,
            selection: options.selection.to_string(),
            bins: options.bins,
        }
    }

    fn restore(self) -> Result<TrainingOptions> {
        Ok(TrainingOptions {
            classifier: self.classifier.restore()?,
            detail: self.detail.parse()?,
            isotropic: self.isotropic,
            keyframes: self.keyframes,
            selection: self.selection.parse()?,
            bins: self.bins,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SavedClassifier {
    classifier: String,
    balance: String,
    distance: Option<String>,
    k: usize,
    c: Option<f32>,
    gamma: Option<f32>,
    coding: String,
    decoding: String,
    map: Option<(usize, usize)>,
    seed: u64,
}

impl Default for SavedClassifier {
    fn default() -> Self {
        Self {
            classifier: "auto".into(),
            balance: "auto".into(),
            distance: None,
            k: 3,
            c: None,
            gamma: None,
            coding: "one-against-one".into(),
            decoding: "probability".into(),
            map: None,
            seed: 0,
        }
    }
}

impl SavedClassifier {
    fn of(options: &classify::Options) -> Self {
        Self {
            classifier: options.classifier.to_string(),
            balance: options.balance.to_string(),
            distance: options.distance.map(|distance| distance.to_string()),
            k: options.k,
            c: options.c,
            gamma: options.gamma,
            coding: options.coding.to_string(),
            decoding: options.decoding.to_string(),
            map: options.map,
            seed: options.seed,
        }
    }

    fn restore(self) -> Result<classify::Options> {
        Ok(classify::Options {
            classifier: self.classifier.parse()?,
            balance: self.balance.parse()?,
            distance: self.distance.as_deref().map(str::parse).transpose()?,
            k: self.k,
            c: self.c,
            gamma: self.gamma,
            coding: self.coding.parse()?,
            decoding: self.decoding.parse()?,
            map: self.map,
            seed: self.seed,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct SavedMap {
    size: Option<(usize, usize)>,
    distance: Option<String>,
    som: SavedSomOptions,
    isomap: SavedIsomapOptions,
}

#[derive(Serialize, Deserialize)]
struct SavedIsomapOptions {
    neighbourhood: SavedNeighbourhood,
    distance: String,
    join: bool,
}

#[derive(Serialize, Deserialize)]
enum SavedNeighbourhood {
    Nearest(usize),
    Within(f32),
}

impl Default for SavedMap {
    fn default() -> Self {
        Self {
            size: None,
            distance: None,
            som: SavedSomOptions { radius: 0.3, epochs: 16, ..SavedSomOptions::default() },
            isomap: SavedIsomapOptions {
                neighbourhood: SavedNeighbourhood::Nearest(12),
                distance: "euclidean".into(),
                join: true,
            },
        }
    }
}

impl SavedMap {
    fn of(settings: &MapSettings) -> Self {
        let isomap = SavedIsomapOptions {
            neighbourhood: match settings.isomap.neighbourhood {
                Neighbourhood::Nearest(count) => SavedNeighbourhood::Nearest(count),
                Neighbourhood::Within(distance) => SavedNeighbourhood::Within(distance),
            },
            distance: settings.isomap.distance.to_string(),
            join: settings.isomap.join,
        };
        Self {
            size: settings.size,
            distance: settings.distance.map(|distance| distance.to_string()),
            som: SavedSomOptions::of(&settings.som),
            isomap,
        }
    }

    fn restore(self) -> Result<MapSettings> {
        let isomap = IsomapOptions {
            neighbourhood: match self.isomap.neighbourhood {
                SavedNeighbourhood::Nearest(count) => Neighbourhood::Nearest(count),
                SavedNeighbourhood::Within(distance) => Neighbourhood::Within(distance),
            },
            distance: self.isomap.distance.parse()?,
            join: self.isomap.join,
        };
        Ok(MapSettings {
            size: self.size,
            distance: self.distance.as_deref().map(str::parse).transpose()?,
            som: self.som.restore()?,
            isomap,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SavedSomOptions {
    width: usize,
    height: usize,
    grid: String,
    distance: String,
    start: String,
    neighbourhood: String,
    training: String,
    epochs: usize,
    radius: f32,
    first_radius: Option<f32>,
    seed: u64,
}

impl Default for SavedSomOptions {
    fn default() -> Self {
        Self {
            width: 15,
            height: 15,
            grid: "square".into(),
            distance: "euclidean".into(),
            start: "pca".into(),
            neighbourhood: "gaussian".into(),
            training: "batch".into(),
            epochs: 12,
            radius: 0.7,
            first_radius: None,
            seed: 0,
        }
    }
}

impl SavedSomOptions {
    fn of(options: &SomOptions) -> Self {
        Self {
            width: options.width,
            height: options.height,
            grid: options.grid.to_string(),
            distance: options.distance.to_string(),
            start: options.start.to_string(),
            neighbourhood: options.neighbourhood.to_string(),
            training: options.training.to_string(),
            epochs: options.epochs,
            radius: options.radius,
            first_radius: options.first_radius,
            seed: options.seed,
        }
    }

    fn restore(self) -> Result<SomOptions> {
        Ok(SomOptions {
            width: self.width,
            height: self.height,
            grid: self.grid.parse()?,
            distance: self.distance.parse()?,
            start: self.start.parse()?,
            neighbourhood: self.neighbourhood.parse()?,
            training: self.training.parse()?,
            epochs: self.epochs,
            radius: self.radius,
            first_radius: self.first_radius,
            seed: self.seed,
        })
    }
}
