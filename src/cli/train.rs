//! `textonic train`

use crate::args::{ImportArgs, Sensitivity, TrainArgs, TrainingArgs};
use crate::dataset::Dataset;
use crate::inputs;
use crate::output::{or_complain, say, warn, write_file};
use anyhow::{Context, Result, ensure};
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use textonic::features::{Channels, FeatureConfig, FeatureSource, ImageFeatures, Purpose};
use textonic::imaging::Picture;
use textonic::labels::{Unit, find_class};
use textonic::model::Model;
use textonic::project::{Document, ImageId};
use textonic::train::{Effort, LabelledImage, TrainingSpec};

/// The closing message names this many classes, so that it stays one line.
const MAX_NAMED_CLASSES: usize = 10;

/// A data set, with the features of its labelled images.
pub struct Prepared {
    pub dataset: Dataset,
    /// The images whose features were extracted, in the order of `all_features`.
    pub ids: Vec<ImageId>,
    all_features: Vec<Arc<ImageFeatures>>,
}

#[derive(serde::Serialize)]
pub struct Warning {
    pub image: String,
    pub warning: String,
}

/// The data with the settings that the options give it, and the network loaded if those need it.
pub fn open(args: &TrainingArgs, finds_defects: bool, weights: Option<&Path>) -> Result<Dataset> {
    let mut dataset = Dataset::open(&args.data, &ImportArgs { finds_defects, ..args.import.clone() }, None)?;
    if finds_defects {
        ensure!(dataset.document.settings.config.finds_defects, "this project is not one that finds defects");
        crate::defects::settle_good_images(&mut dataset.document)?;
    }
    let is_project = dataset.is_project();
    let Document { settings, images, classes, .. } = &mut dataset.document;
    for Sensitivity { class, value } in &args.sensitivity {
        let id = find_class(classes, class);
        let named = classes.iter_mut().find(|own| Some(own.id) == id);
        let named = named.with_context(|| format!("--sensitivity names \"{class}\", which is no class of the data"))?;
        named.sensitivity = *value;
    }
    let config = &mut settings.config;
    // A patch size is in pixels of some scale, and a person who gives only the size means the image's own.
    let native = args.patch.filter(|_| !is_project).map(|_| textonic::features::Scale::Native);
    let scale = args.scale.or(native).unwrap_or(config.scale);
    let features = args.features.clone().unwrap_or(config.features.clone());
    let headers: Vec<_> = images.values().map(|entry| &entry.header).collect();
    if !args.channels.is_empty() {
        config.channels = Channels::chosen(&headers, &args.channels)?;
    }
    let asked = FeatureConfig { scale, features, ..config.clone() };
    // The network has a scale of its own, and leaves the patches as they are.
    *config = if asked.fast() == config.fast() { asked } else { asked.with_fitting_patch(&headers) };
    config.unit = args.patch.map_or(config.unit, Unit::Patch);
    config.crop = args.crop.unwrap_or(config.crop);
    config.check()?;
    settings.training = args.over(settings.training);
    settings.training.check(&settings.config)?;
    say(settings.config.summary());
    crate::weights::load_for(&settings.config, weights)?;
    Ok(dataset)
}

impl Prepared {
    /// Images without labels, and those that cannot be read, are excluded from the document.
    pub fn extract(mut dataset: Dataset, purpose: Purpose) -> Self {
        let document = &dataset.document;
        let is_wanted = |id: &ImageId| {
            let is_tested = purpose != Purpose::Training && document.truths.contains_key(id);
            document.layer(*id).is_some() || document.is_filled_by_painting() || is_tested
        };
        let wanted: Vec<ImageId> = document.included().map(|(id, _)| id).filter(is_wanted).collect();
        let extract = |&id: &ImageId| {
            let config = &document.settings.config;
            let title = document.images[&id].title(id);
            let features = config.extract(&dataset.picture(id)?, purpose).with_context(|| title.clone())?;
            if features.empty.patches().len() == features.layout.grid.count() {
                warn(&title, "all of its pixels are empty, so it is not used");
            }
            if let Some(warning) =
                config.channels.warning(features.signal.channels).filter(|_| purpose != Purpose::Testing)
            {
                warn(&title, &warning);
            }
            anyhow::Ok((id, Arc::new(features)))
        };
        let (ids, all_features): (Vec<_>, _) =
            inputs::stream("Extracting features", &wanted, extract).filter_map(or_complain).unzip();
        for (id, entry) in &mut dataset.document.images {
            entry.excluded = ids.binary_search(id).is_err();
        }
        Self { dataset, ids, all_features }
    }

    /// Those of the images for which the model's answer is in doubt, each with the reason.
    pub fn warnings(&self, model: &Model, images: &[LabelledImage]) -> Vec<Warning> {
        let warning = |labelled: &LabelledImage| {
            let id = self.ids[labelled.image];
            let warning = model.warning(&self.all_features[labelled.image])?;
            Some(Warning { image: self.dataset.document.images[&id].title(id), warning })
        };
        images.iter().filter_map(warning).collect()
    }

    pub fn training_spec(&self) -> TrainingSpec {
        self.dataset.document.training_spec()
    }
}

impl FeatureSource for Prepared {
    fn image_features(&self, image: usize) -> textonic::Result<Arc<ImageFeatures>> {
        Ok(self.all_features[image].clone())
    }

    fn picture(&self, image: usize) -> textonic::Result<Cow<'_, Picture>> {
        self.dataset.picture(self.ids[image]).map(Cow::Owned).map_err(|error| textonic::error!("{error:#}"))
    }
}

pub fn run(args: &TrainArgs, weights: Option<&Path>) -> Result<()> {
    let dataset = open(&args.training, args.defects, weights)?;
    if dataset.document.settings.config.finds_defects {
        return crate::defects::train(&dataset, args);
    }
    ensure!(args.false_alarms.is_none(), "--false-alarms goes with --defects");
    let prepared = Prepared::extract(dataset, Purpose::Training);
    let trained = prepared.training_spec().train(&prepared, Effort::Full)?;
    for decision in &trained.decisions {
        say(decision);
    }
    let model = trained.model.framed(prepared.dataset.document.settings.framing);
    write_file(&args.output, &model.to_bytes())?;
    let classes = &model.classes;
    let mut names: Vec<&str> = classes.iter().map(|class| class.name.as_str()).take(MAX_NAMED_CLASSES).collect();
    if classes.len() > MAX_NAMED_CLASSES {
        names.push("…");
    }
    say(format_args!(
        "Wrote {}: {} classes ({}) from {} images.",
        args.output.display(),
        classes.len(),
        names.join(", "),
        prepared.ids.len()
    ));
    Ok(())
}
