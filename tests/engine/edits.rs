//! What later gestures do to earlier work: nothing is overruled or lost unasked.

use crate::models::labelled_mosaic;
use crate::support::*;
use itertools::Itertools;
use std::sync::Arc;
use textonic::features::{FeatureConfig, InMemory};
use textonic::imaging::Picture;
use textonic::labels::{Class, IGNORED, Label, Layer, Origin, Unit};
use textonic::learn::cross_validation;
use textonic::model::{Answer, Model};
use textonic::project::{CheckedSample, Document, Edit, History, Paint, Record, SpotCheck, format};
use textonic::train::{Effort, PaintedMap};

fn commit(history: &mut History, document: &mut Document, records: impl IntoIterator<Item = Record>) {
    history.commit(document, Edit::new("", records)).unwrap();
    let saved =
        document.records().iter().map(format::encode).filter_map(|(key, text)| Some((key, text?))).collect_vec();
    assert!(format::decode_document(saved).unwrap() == *document, "it is saved whole");
}

fn model(document: &Document, features: &InMemory) -> Model {
    document.training_spec().train(features, Effort::Full).unwrap().model
}

fn class_of(model: &Model, picture: &Picture) -> u16 {
    let Answer::Class(verdict) = model.classify(picture).unwrap() else { panic!("whole images get a class") };
    model.classes[verdict.class].id
}

/// Six images of each of four kinds, and a painting of the first three kinds, which is all that teaches those.
fn painted_project() -> (Document, InMemory) {
    let images = itertools::iproduct!(0..4, 0..6).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let (mut document, features) = project(FeatureConfig::default(), images);
    document.labels.retain(|id, _| *id < image_id(18));
    let display = model(&document, &features).display.unwrap();
    let classes = display.node_classes.iter().copied().map(Some).collect();
    document.painted = Some(PaintedMap::new(document.settings.config.resolved(), display.fitted_som.into(), classes));
    document.labels.clear();
    (document, features)
}

#[test]
fn what_is_taught_after_painting_is_learned_and_the_painting_still_teaches_the_rest() {
    let (mut document, features) = painted_project();
    let before = document.clone();
    assert_ne!(class_of(&model(&document, &features), &texture(3, 50)), 3);

    let mut history = History::default();
    let label = whole_label(texture(3, 0), 3).1;
    let records = (18..21).filter_map(|image| document.paint(image_id(image), &label, Paint::Over)).collect_vec();
    commit(&mut history, &mut document, records);
    let taught = model(&document, &features);
    assert_eq!([0, 1, 2, 3].map(|kind| class_of(&taught, &texture(kind, 50))), [0, 1, 2, 3]);

    let evaluation = cross_validation::run(&document.training_spec(), &features).unwrap();
    assert_eq!([evaluation.direct.total(), evaluation.by_cluster.total()], [3, 0], "only labels test it");

    history.undo(&mut document);
    assert!(document == before);
}

#[test]
fn a_painting_of_one_class_masks_only_its_nodes() {
    let (mut document, features) = project(config("auto", Some(8)), (0..3).map(labelled_mosaic));
    let display = model(&document, &features).display.unwrap();
    let stripes = display.node_classes.iter().map(|&index| (index == 1).then_some(4)).collect();
    document.painted = Some(PaintedMap::new(document.settings.config.resolved(), display.fitted_som.into(), stripes));
    document.labels.clear();
    let (picture, truth) = mosaic(0);
    let Answer::Mask(mask) = model(&document, &features).classify(&picture).unwrap() else { panic!("a mask") };
    assert!(share_equal(&mask.data, &truth.map(|kind| if kind == 1 { 4 } else { 255 }).data) > 0.85);
}

#[test]
fn ignoring_and_suggesting_leave_the_painting_in_charge() {
    let (mut document, _) = painted_project();
    for (image, label) in
        [Label::direct(IGNORED), Label { class: 1, origin: Origin::Suggested }].into_iter().enumerate()
    {
        let record = document.paint(image_id(image), &Layer::filled(64, 64, Some(label)), Paint::Over);
        commit(&mut History::default(), &mut document, record);
    }
    assert!(document.training_spec().painted_classifier().is_some());
}

#[test]
fn an_image_keeps_its_patch_labels_beside_its_label_as_a_whole() {
    let (mut document, _) = project(config("riu2:8,1", None), [labelled_mosaic(0)]);
    let id = image_id(0);
    let by_patch = document.labels[&id].clone();
    let whole = Layer::filled(192, 128, Some(Label::direct(2)));
    let mut history = History::default();
    for (paint, expected) in [(Paint::Replace, &whole), (Paint::Erase, &Layer::filled(192, 128, None))] {
        let record = document.paint(id, &whole, paint);
        commit(&mut history, &mut document, record);
        assert_eq!(*document.training_spec().labelled_images[0].layer, *expected);
    }
    document.settings.config.unit = Unit::Patch(16);
    let from_a_table = document.label_whole(id, 4);
    commit(&mut history, &mut document, from_a_table);
    assert_eq!(document.training_spec().labelled_images[0].layer, by_patch);
}

#[test]
fn clearing_suggestions_removes_the_classes_that_had_nothing_else() {
    let labels = [(1, Origin::Suggested), (2, Origin::Suggested), (2, Origin::Cluster)];
    let images = labels.map(|(class, origin)| (noise(8, 8, 0), Layer::filled(8, 8, Some(Label { class, origin }))));
    let (mut document, _) = project(config("riu2:8,1", None), images);
    document.classes.push(Class::new(3, "named, and not used yet", &[]));
    let records = document.clear_suggestions();
    commit(&mut History::default(), &mut document, records);
    assert_eq!(document.classes.iter().map(|class| class.id).collect_vec(), [2, 3]);
    assert_eq!(document.labels.keys().collect_vec(), [&image_id(2)]);
}

#[test]
fn a_spot_check_follows_its_classes_and_images_and_teaches_nothing() {
    let (mut document, _) = project(config("riu2:8,1", Some(16)), (0..3).map(labelled_mosaic));
    let answer = |image, class| CheckedSample { image: image_id(image), at: [8.0, 24.0], class };
    let mut history = History::default();
    let check = SpotCheck { answers: vec![answer(0, 2), answer(1, 4), answer(2, 6)], ..document.open_spot_check() };
    let labels = document.labels.clone();
    commit(&mut history, &mut document, [Record::SpotCheck(Some(check))]);
    assert!(document.labels == labels && document.open_spot_check().answers.len() == 3);

    let merge = document.remove_class(4, Some(2));
    commit(&mut history, &mut document, merge);
    let removal = document.remove_image(image_id(2));
    commit(&mut history, &mut document, removal);
    assert_eq!(document.active_spot_check().unwrap().answers, [answer(0, 2), answer(1, 2)]);
    assert!(document.open_spot_check().answers.is_empty(), "they were drawn from three images");
    document.settings.config.unit = Unit::Image;
    assert_eq!(document.active_spot_check(), None);
}

#[test]
fn a_few_labels_on_the_test_images_do_not_cost_the_test_its_images() {
    let (mut document, _) = project(config("riu2:8,1", Some(16)), (0..5).map(labelled_mosaic));
    document.truths = document.labels.split_off(&image_id(2));
    let split_of = |document: &Document| {
        let split = document.test_split()?;
        let images = |all: &[textonic::train::LabelledImage]| all.iter().map(|one| one.image).collect_vec();
        Some((images(&split.training.labelled_images), images(&split.truths), split.left_out))
    };
    assert_eq!(split_of(&document), Some((vec![0, 1], vec![2, 3, 4], 0)));

    let dab = |class| Arc::new(Layer::from_stroke(192, 128, &[[9.0, 9.0]], 4.0, Label::direct(class)));
    document.labels.extend([(image_id(2), dab(2)), (image_id(3), dab(IGNORED))]);
    assert_eq!(split_of(&document), Some((vec![0, 1], vec![2, 3, 4], 1)));

    // A model without the only labels of a class would be another model.
    document.labels.insert(image_id(2), dab(7));
    assert_eq!(split_of(&document), Some((vec![0, 1, 2, 3], vec![3, 4], 0)));
    document.labels.extend(document.truths.clone());
    assert_eq!(split_of(&document), None);
}
