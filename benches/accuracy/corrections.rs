//! What two dabs of the brush do to the rest of their image, after labelling by the cluster.

use crate::labelling::{Labelling, Scenes};
use crate::table::{Table, mean, percent};
use anyhow::{Result, bail};
use itertools::{Itertools, iproduct, izip};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;
use textonic::features::FeatureSource;
use textonic::imaging::Mask;
use textonic::imaging::mask::UNLABELLED;
use textonic::labels::{Label, Layer};
use textonic::model::{Answer, Model};
use textonic::train::{Effort, TrainingSpec};

const TASKS: [&str; 2] = ["corel", "stanford"];
const DECISIONS: usize = 25;
const IMAGES: usize = 24;
/// Of its image, for each of the two.
const DAB_SHARE: f32 = 0.004;

/// In shares of one image.
struct Change {
    spoiled: f64,
    mended: f64,
}

fn mask(model: &Model, scenes: &Scenes, image: usize) -> Result<Mask> {
    match model.answer(&scenes.train.features[image], &|| scenes.train.picture(image))? {
        Answer::Mask(mask) => Ok(mask),
        Answer::Class(_) | Answer::Inspection(_) => bail!("expected a mask"),
    }
}

/// Two dabs of the class that is most often missed, where it is missed all around. `None` without room for them.
fn dabs(found: &Mask, truth: &Mask) -> Option<Layer> {
    let radius = (DAB_SHARE * truth.data.len() as f32 / std::f32::consts::PI).sqrt();
    let side = 2 * radius.ceil() as usize;
    let missed = |(top, left): (usize, usize)| {
        let class = truth.at(left, top);
        let is_missed = |(y, x)| truth.at(x, y) == class && found.at(x, y) != class;
        let is_all_missed = class != UNLABELLED && iproduct!(top..top + side, left..left + side).all(is_missed);
        is_all_missed.then_some((class, [(left + side / 2) as f32, (top + side / 2) as f32]))
    };
    let squares = iproduct!((0..truth.height - side).step_by(side), (0..truth.width - side).step_by(side));
    let by_class = squares.filter_map(missed).into_group_map();
    let (class, places) = by_class
        .into_iter()
        .filter(|(_, places)| places.len() > 1)
        .max_by_key(|(class, places)| (places.len(), *class))?;
    let dab = |place| Layer::from_stroke(truth.width, truth.height, &[place], radius, Label::direct(class.into()));
    Some(dab(places[0]).combine(&dab(places[places.len() / 2]), Label::over))
}

fn correct(scenes: &Scenes, spec: &TrainingSpec, model: &Model, index: usize) -> Result<Option<Change>> {
    let image = spec.labelled_images[index].image;
    let truth = &scenes.train_masks[image];
    let before = mask(model, scenes, image)?;
    let Some(dabs) = dabs(&before, truth) else { return Ok(None) };
    let mut spec = spec.clone();
    let layer = &mut spec.labelled_images[index].layer;
    *layer = Arc::new(layer.combine(&dabs, Label::over));
    let after = mask(&spec.train(&scenes.train, Effort::Answers)?.model, scenes, image)?;
    let share = |from: &Mask, to: &Mask| {
        let lost = izip!(&from.data, &to.data, &truth.data).filter(|(from, to, truth)| from == truth && to != truth);
        lost.count() as f64 / truth.data.len() as f64
    };
    Ok(Some(Change { spoiled: share(&before, &after), mended: share(&after, &before) }))
}

pub fn run(folder: &Path) -> Result<()> {
    let table = Table::new(&["Task", "Images", "Turned wrong", "At worst", "Turned right"]);
    for task in TASKS {
        let scenes = Scenes::load(folder, task)?;
        let mut labelling = Labelling::new(&scenes, 0);
        labelling.follow_guide(DECISIONS, true)?;
        let spec = labelling.training_spec();
        let model = spec.train(&scenes.train, Effort::Answers)?.model;
        let one = |index| correct(&scenes, &spec, &model, index).transpose();
        let changes: Vec<Change> = (0..IMAGES).into_par_iter().filter_map(one).collect::<Result<_>>()?;
        let spoiled = changes.iter().map(|change| change.spoiled);
        let worst = spoiled.clone().fold(0.0, f64::max);
        let mended = mean(changes.iter().map(|change| change.mended));
        table.row(task, [changes.len().to_string(), percent(mean(spoiled)), percent(worst), percent(mended)]);
    }
    Ok(())
}
