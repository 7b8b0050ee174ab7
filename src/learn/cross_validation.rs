//! Trains without each fold of groups in turn, and tests on it.

use super::evaluation::{Evaluation, Originals};
use crate::classify::examples;
use crate::math::{self, Random};
use crate::model::{Course, Effort, Grouping, Lesson, Sheet, Source};
use crate::project::{ClassId, Label, Layer};
use crate::{Result, ensure};
use itertools::Itertools;
use std::collections::HashSet;
use std::sync::Arc;

pub fn run(course: &Course, source: &dyn Source, originals: Originals) -> Result<Evaluation> {
    let folds = (0..most_folds(course)).map(|index| fold(course, index, source, originals));
    Evaluation::of_parts(folds.collect::<Result<Vec<_>>>()?)
}

pub fn most_folds(course: &Course) -> usize {
    if course.recipe.patch.is_some() { 3 } else { 5 }
}

/// One fold's part of the evaluation, which is empty where there are too few groups for it.
pub fn fold(course: &Course, fold: usize, source: &dyn Source, originals: Originals) -> Result<Evaluation> {
    let (sheets, grouping) = Sheet::of(&course.lessons);
    ensure!(!sheets.is_empty(), "there is nothing to test on: label some samples first");
    if course.painting.is_some() {
        let method = "The painted map was compared with your labels. It was made from the same images, so others \
                      may do worse.";
        let mut evaluation = Evaluation::empty(&course.classes, method.into());
        if fold == 0 {
            let model = course.train_on(&[], grouping, source, Effort::Answers)?.model;
            evaluation.add(&model, &course.lessons, source, originals)?;
        }
        return Ok(evaluation);
    }
    if grouping == Grouping::Regions {
        return fold_of_regions(course, &sheets[0], fold, source, originals);
    }
    let groups = sheets.iter().map(|sheet| sheet.group).collect_vec();
    let count = groups.iter().copied().unique().count().min(most_folds(course));
    let main_class = |sheet: &Sheet| math::majority(sheet.labels.iter().flatten().map(|label| label.class));
    let main_classes = sheets.iter().filter_map(main_class).collect_vec();
    let folds = examples::folds(&main_classes, &groups, count, &mut Random::new(course.options.classifier.seed));
    let method = match grouping {
        Grouping::Groups => ": each image was classified by a model that saw nothing of its group.",
        _ => {
            ". Some labels come from a single recording, so stretches of its time were held out; \
             new material may do worse."
        }
    };
    let mut evaluation = Evaluation::empty(&course.classes, format!("Cross-validation in {count} folds{method}"));
    let (kept, held) = examples::split(&folds, fold);
    let kept = kept.iter().map(|&index| sheets[index].clone()).collect_vec();
    // A class with a single image cannot be both taught and tested.
    let known: HashSet<ClassId> = kept.iter().flat_map(Sheet::classes).collect();
    let is_testable =
        |index: &&usize| course.recipe.patch.is_some() || sheets[**index].classes().all(|class| known.contains(&class));
    let images = held.iter().filter(is_testable).map(|&index| sheets[index].image).collect_vec();
    let lessons =
        course.lessons.iter().filter(|lesson| images.binary_search(&lesson.image).is_ok()).cloned().collect_vec();
    if !kept.is_empty() && !lessons.is_empty() {
        let model = course.train_on(&kept, grouping, source, Effort::Answers)?.model;
        evaluation.add(&model, &lessons, source, originals)?;
    }
    Ok(evaluation)
}

/// With one image, holds out a third of each class from left to right, and trains on nothing next to it.
fn fold_of_regions(
    course: &Course,
    sheet: &Sheet,
    fold: usize,
    source: &dyn Source,
    originals: Originals,
) -> Result<Evaluation> {
    let method = "Only one image is labelled, so regions of it were held out; other images may do worse.";
    let mut evaluation = Evaluation::empty(&course.classes, method.into());
    let lesson = course.lessons.iter().find(|lesson| lesson.image == sheet.image).expect("a sheet comes from a lesson");
    let cols = sheet.cols;
    let rows = sheet.labels.len() / sheet.cols;
    let mut is_held = vec![false; sheet.labels.len()];
    for class in sheet.classes().unique() {
        let from_the_left = itertools::iproduct!(0..cols, 0..rows).map(|(x, y)| y * cols + x);
        let members =
            from_the_left.filter(|&patch| sheet.labels[patch].is_some_and(|label| label.class == class)).collect_vec();
        for (rank, &patch) in members.iter().enumerate() {
            is_held[patch] = rank * most_folds(course) / members.len() == fold;
        }
    }
    let is_near = |patch: usize| {
        let around = |at: usize, len: usize| at.saturating_sub(1)..len.min(at + 2);
        itertools::iproduct!(around(patch / cols, rows), around(patch % cols, cols)).any(|(y, x)| is_held[y * cols + x])
    };
    let labels = sheet.labels.iter().enumerate().map(|(patch, label)| label.filter(|_| !is_near(patch))).collect_vec();
    if labels.iter().any(Option::is_some) {
        let model =
            course.train_on(&[Sheet { labels, ..sheet.clone() }], Grouping::Regions, source, Effort::Draft)?.model;
        let region = Layer::from_patches(&lesson.layout, |patch| is_held[patch].then_some(Label::direct(0)));
        let layer = Arc::new(lesson.layer.combine(&region, |label, inside| inside.and(label)));
        evaluation.add(&model, &[Lesson { layer, ..lesson.clone() }], source, originals)?;
    }
    Ok(evaluation)
}
