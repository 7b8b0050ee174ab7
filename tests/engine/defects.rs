//! Finding defects from good parts alone.

use crate::support::*;
use itertools::{Itertools, iproduct};
use textonic::features::{FeatureConfig, InMemory, Purpose};
use textonic::imaging::{Framing, Picture, Rect};
use textonic::labels::{Class, Layer};
use textonic::learn::monitor::{Capture, Monitor};
use textonic::math::{Matrix, Random};
use textonic::model::{Answer, Inspection, Model, Outside};
use textonic::network::Vectors;
use textonic::project::{Document, Edit, PartRole, format, names_good_parts};
use textonic::train::defects::{self, Calibration, FalseAlarms, Learned, NamedFlaw, limit_for};

const SPOT: Rect = Rect { x: 60, y: 20, width: 18, height: 18 };
const CORNER: Rect = Rect { x: 4, y: 60, width: 18, height: 18 };

/// Fine grain, with each rectangle in its grey.
fn part(seed: u64, flaws: &[(Rect, u8)]) -> Picture {
    let grain = Texture::new(2, seed);
    grey(104, 88, |x, y| {
        let flaw = flaws.iter().find(|(rect, _)| rect.contains(x, y));
        flaw.map_or(grain.at(x as f32, y as f32) as u8, |&(_, grey)| grey)
    })
}

fn good_project(features: &str, pictures: impl IntoIterator<Item = Picture>) -> (Document, InMemory) {
    let blank = |picture: Picture| {
        let layer = Layer::filled(picture.width, picture.height, None);
        (picture, layer)
    };
    let (mut document, images) = project(config(features, None).for_parts(), pictures.into_iter().map(blank));
    document.apply(&Edit::new("", document.set_part_role(document.images.keys().copied(), PartRole::Good)));
    (document, images)
}

fn learn(features: &str) -> Learned {
    let (document, images) = good_project(features, (0..10).map(|seed| part(seed, &[])));
    document.good_set().learn(&images).unwrap()
}

fn inspect(model: &Model, picture: &Picture) -> Inspection {
    let Ok(Answer::Inspection(inspection)) = model.classify(picture) else { panic!("expected an inspection") };
    *inspection
}

#[test]
fn the_search_finds_what_plain_distances_do() {
    let mut random = Random::new(0);
    for (count, dims) in [(1, 1), (17, 33), (200, 770)] {
        let [known, queries] = [count, 120].map(|rows| Matrix::from_shape_simple_fn((rows, dims), || random.normal()));
        let counts = |index: usize| index % 3 != 1;
        for (found, query) in
            Vectors::new(&known).nearest(&Vectors::new(&queries), counts).iter().zip_eq(queries.rows())
        {
            let distance = |index: usize| (&known.row(index) - &query).pow2().sum().sqrt();
            let least = (0..count).filter(|&index| counts(index)).map(distance).fold(f32::MAX, f32::min);
            assert!(counts(found.index as usize));
            assert_close(&[found.distance, distance(found.index as usize)], &[least, least], 0.02);
        }
    }
}

#[test]
fn a_flaw_fails_its_part_and_is_outlined_where_it_is() {
    for features in ["auto", "pretrained"] {
        let file = learn(features).model.to_bytes();
        let model = Model::from_bytes(&file).unwrap();
        assert!(file.len() < 5_000_000 && model.to_bytes() == file);
        let failing = (50..60).filter(|&seed| inspect(&model, &part(seed, &[])).is_defect()).count();
        assert!(failing <= 2, "{features}: {failing} of ten good parts");

        let flawed = inspect(&model, &part(50, &[(SPOT, 0)]));
        let mask = flawed.mask();
        let scores = flawed.pixel_scores();
        assert!(flawed.is_defect() && flawed.flaws[0].rect.contains(69, 29), "{features}: {:?}", flawed.flaws[0].rect);
        assert_eq!([mask.at(69, 29), mask.at(20, 70)], [1, 0], "{features}");
        assert!(scores.at(69, 29) > 1.3 * scores.at(20, 70), "{features}");
        let outlined: u64 = flawed.flaws.iter().map(|flaw| flaw.pixels).sum();
        assert_eq!(outlined, mask.data.iter().map(|&id| u64::from(id)).sum::<u64>(), "{features}");
    }
}

#[test]
fn the_limit_lets_through_its_share_of_new_scores() {
    let mut random = Random::new(0);
    for (count, percent) in [(8, 5.0), (100, 5.0), (100, 0.5), (30, 25.0)] {
        let mut draw = || (0.1 * random.normal()).exp();
        let fails = |_: &usize| {
            let calibration =
                Calibration { scores: (0..count).map(|_| draw()).collect(), groups: count, is_by_time: false };
            draw() > limit_for(&calibration, FalseAlarms::new(percent).unwrap())
        };
        let share = (0..8000).filter(fails).count() as f32 / 80.0;
        assert!((0.4 * percent..1.25 * percent).contains(&share), "{share}% for {percent}% of {count}");
    }
    assert_refused("60".parse::<FalseAlarms>(), "from 0.1 to 25%");
}

#[test]
fn copies_of_a_part_are_held_out_together() {
    let exposures = iproduct!(0..5, [0.9, 1.0]).map(|(seed, gain)| Texture::new(0, seed).picture(96, 0.0, gain));
    let (document, images) = good_project("auto", exposures);
    assert_eq!(document.good_set().learn(&images).unwrap().calibration.groups, 5);

    let (document, images) = good_project("auto", (0..3).map(|seed| part(seed, &[])));
    assert_refused(document.good_set().learn(&images), "at least 4 good images");
}

#[test]
fn a_false_alarm_is_learned_and_other_flaws_still_fail() {
    let Learned { mut model, calibration, .. } = learn("pretrained");
    let marked = part(50, &[(SPOT, 255)]);
    assert!(inspect(&model, &marked).is_defect());
    let images = InMemory::extract(&model.config, vec![marked.clone()], Purpose::Both).unwrap();
    defects::accept(&mut model, &calibration, &[0], &images).unwrap();
    assert!(!inspect(&model, &marked).is_defect());
    assert!(inspect(&model, &part(51, &[(Rect { height: 3, width: 60, ..CORNER }, 0)])).is_defect());
}

#[test]
fn what_is_painted_out_counts_nowhere_and_is_saved() {
    let (mut document, images) = good_project("auto", (0..10).map(|seed| part(seed, &[])));
    document.settings.defects.outside = Outside::from_fn(|x, y| x > 24 && y < 40);
    document.settings.defects.false_alarms = FalseAlarms::new(0.5).unwrap();
    let saved = document.records().into_iter().map(|record| format::encode(&record));
    assert_eq!(format::decode_document(saved.map(|(key, text)| (key, text.unwrap()))).unwrap(), document);

    let model = Model::from_bytes(&document.good_set().learn(&images).unwrap().model.to_bytes()).unwrap();
    let flawed = inspect(&model, &part(50, &[(SPOT, 0), (CORNER, 0)]));
    assert_eq!([flawed.mask().at(69, 29), flawed.mask().at(13, 69)], [0, 1]);
    assert_eq!(flawed.pixel_scores().at(69, 29), 0.0);
}

#[test]
fn named_flaws_teach_the_kinds_of_new_ones() {
    let model = learn("pretrained").model;
    let flawed = |seed: u64| {
        let rect = Rect { x: 10 + 7 * (seed as usize % 9), ..SPOT };
        part(seed, &[if seed.is_multiple_of(2) { (rect, 0) } else { (Rect { width: 3, height: 50, ..rect }, 255) }])
    };
    let named = |seed: u64| NamedFlaw {
        row: inspect(&model, &flawed(seed)).flaws.remove(0).row,
        kind: 7 + seed as u16 % 2,
        group: seed as u32,
    };
    let classes = [Class::new(7, "hole", &[]), Class::new(8, "scratch", &[])];
    let model = defects::with_kinds(model.clone(), &(20..26).map(named).collect_vec(), &classes).unwrap();
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    for seed in 30..34 {
        assert_eq!(inspect(&model, &flawed(seed)).kind(&model.classes), Some(&*classes[seed as usize % 2].name));
    }
}

#[test]
fn a_flaw_in_a_single_frame_raises_an_alarm_and_is_placed_within_the_region() {
    let model = learn("auto").model;
    let mut monitor = Monitor::default();
    let mut observe = |(time, is_flawed): (u32, bool)| {
        let time = f64::from(33 * time);
        let capture = Capture { time, model: 0, smoothing_seconds: 2.0, is_still: false, is_teaching: false };
        let frame = part(0, if is_flawed { &[(SPOT, 0)] } else { &[] });
        let (observation, _) = monitor.plan(capture).classify(&model, &frame).unwrap();
        monitor.observe(capture, observation, time).unwrap().raises_alarm
    };
    let alarms = (1..).zip([false, true, false, true, true]).map(&mut observe).collect_vec();
    assert_eq!(alarms, [false, true, false, true, false]);

    let framing = Framing { region: Some([0.5, 0.0, 1.0, 1.0]), zoom: None, frame_size: Some([104, 88]) };
    let mask = inspect(&model.framed(framing), &part(50, &[(SPOT, 0), (CORNER, 0)])).mask();
    assert_eq!([mask.width as u8, mask.at(69, 29), mask.at(13, 69)], [104, 1, 0]);
}

#[test]
fn good_parts_are_known_by_their_name() {
    for name in ["good", "OK", "MT_Free", "no_defect", "Non-defective", "defect free", "Class 0"] {
        assert!(names_good_parts(name), "{name}");
    }
    for name in ["not good", "NG", "broken", "abnormal", "defect", "Class 1"] {
        assert!(!names_good_parts(name), "{name}");
    }
    assert_refused(FeatureConfig { finds_defects: true, ..FeatureConfig::default() }.check(), "by the patch");
}
