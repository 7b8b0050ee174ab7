//! `textonic train --defects`

use crate::args::TrainArgs;
use crate::dataset::Dataset;
use crate::inputs;
use crate::output::{complain, or_complain, say, write_file};
use anyhow::{Result, ensure};
use itertools::Itertools;
use std::borrow::Cow;
use std::sync::Arc;
use textonic::Context;
use textonic::features::{FeatureSource, ImageFeatures, Purpose};
use textonic::imaging::Picture;
use textonic::model::Model;
use textonic::project::{Document, Edit, ImageId, PartRole};
use textonic::train::defects::{self, NamedFlaw};

/// Makes an image's features when they are asked for, and keeps none, so that memory does not grow with the images.
struct OnDemand<'a> {
    dataset: &'a Dataset,
    included: Vec<ImageId>,
}

impl FeatureSource for OnDemand<'_> {
    fn image_features(&self, image: usize) -> textonic::Result<Arc<ImageFeatures>> {
        let document = &self.dataset.document;
        let id = self.included[image];
        let features = document.settings.config.extract(&*self.picture(image)?, Purpose::Training);
        features.map(Arc::new).about(document.images[&id].title(id))
    }

    fn picture(&self, image: usize) -> textonic::Result<Cow<'_, Picture>> {
        self.dataset.picture(self.included[image]).map(Cow::Owned).map_err(|error| textonic::error!("{error:#}"))
    }
}

/// Data of one class, or of none, is all good, whatever it is called.
pub fn settle_good_images(document: &mut Document) -> Result<()> {
    if !document.good_set().images.is_empty() {
        return Ok(());
    }
    let taught = document.labels.values().flat_map(|layer| layer.rects()).map(|(_, label)| label.class).unique();
    let names = taught.filter_map(|id| Some(document.class(id)?.name.clone())).sorted().collect_vec();
    ensure!(
        names.len() <= 1,
        "none of the classes {} is called \"good\"; rename the one that is, or give its folder alone",
        names.iter().take(5).join(", ")
    );
    let ids = document.included().map(|(id, _)| id).filter(|id| !document.truths.contains_key(id));
    document.apply(&Edit::new("", document.set_part_role(ids, PartRole::Good)));
    Ok(())
}

pub fn train(dataset: &Dataset, args: &TrainArgs) -> Result<()> {
    let document = &dataset.document;
    let source = OnDemand { dataset, included: document.included().map(|(id, _)| id).collect() };
    let set = document.good_set();
    let defects::Learned { mut model, calibration, failures, .. } = set.learn(&source)?;
    failures.iter().for_each(complain);
    let false_alarms = args.false_alarms.unwrap_or(document.settings.defects.false_alarms);
    defects::set_limit(&mut model, &calibration, false_alarms);
    let accepted = source.included.iter().positions(|&id| document.part_role(id) == PartRole::Accepted).collect_vec();
    defects::accept(&mut model, &calibration, &accepted, &source)?;
    let named = named_flaws(&model, &source);
    let model = defects::with_kinds(model, &named, &document.classes)?.framed(document.settings.framing);
    write_file(&args.output, &model.to_bytes())?;

    let percent = false_alarms.percent();
    let count = calibration.scores.len();
    say(format_args!(
        "The limit is for {percent}% of false alarms, by {count} held-out images in {} groups.",
        calibration.groups
    ));
    if calibration.is_by_time {
        say(
            "warning: the good images seem to show one part or one recording, so other good parts will fail more often.",
        );
    }
    if model.classes.len() > 1 {
        say(format_args!(
            "Kinds, from {} flaws: {}.",
            named.len(),
            model.classes.iter().map(|kind| &kind.name).join(", ")
        ));
    }
    say(format_args!(
        "Wrote {}: a detector of {} good images.",
        args.output.display(),
        set.images.len() - failures.len()
    ));
    Ok(())
}

fn named_flaws(model: &Model, source: &OnDemand) -> Vec<NamedFlaw> {
    let document = &source.dataset.document;
    let is_named =
        |id: &ImageId| matches!(document.part_role(*id), PartRole::Inspected(_)) && document.labels.contains_key(id);
    let images = source.included.iter().positions(is_named).collect_vec();
    let of_image = |&image: &usize| {
        let flaws = model.inspect(&*source.image_features(image)?)?.flaws;
        let layer = &document.labels[&source.included[image]];
        let kinds = defects::named_kinds(&flaws, layer, |class| document.is_kind(class));
        let named = flaws.into_iter().zip(kinds);
        anyhow::Ok(
            named
                .filter_map(|(flaw, kind)| Some(NamedFlaw { row: flaw.row, kind: kind?, group: image as u32 }))
                .collect_vec(),
        )
    };
    inputs::stream("Looking at known flaws", &images, of_image).filter_map(or_complain).flatten().collect()
}
