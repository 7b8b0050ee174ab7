//! Masks that are finer than patches, exposure, and a class's sensitivity.

use crate::support::*;
use itertools::{Itertools, iproduct, izip};
use std::borrow::Cow;
use textonic::features::{Crop, FeatureConfig, FeatureReader, InMemory, Purpose, Scale};
use textonic::imaging::{Header, Mask, Picture, PixelSize, Plane, Rect};
use textonic::labels::{Label, Layer, Origin, SampleIndex, Unit, thinnest_width};
use textonic::math::{self, Random};
use textonic::model::{Answer, Detail, Model, Segmenting};
use textonic::train::{Decision, Effort, Trained};

const SIDE: usize = 192;

fn trained(config: FeatureConfig, images: impl IntoIterator<Item = (Picture, Layer)>) -> Trained {
    let (document, source) = project(config, images);
    let trained = document.training_spec().train(&source, Effort::Answers).unwrap();
    Trained { model: Model::from_bytes(&trained.model.to_bytes()).unwrap(), ..trained }
}

fn train(images: impl IntoIterator<Item = (Picture, Layer)>) -> Model {
    trained(config("auto", Some(8)), images).model
}

fn mask(model: &Model, picture: &Picture) -> Mask {
    let Ok(Answer::Mask(mask)) = model.classify(picture) else { panic!("expected a mask") };
    mask
}

/// Of class 1.
fn iou(found: &Mask, truth: &Mask) -> f32 {
    let count = |test: fn(bool, bool) -> bool| {
        izip!(&found.data, &truth.data).filter(|(a, b)| test(**a == 1, **b == 1)).count()
    };
    count(|a, b| a && b) as f32 / count(|a, b| a || b) as f32
}

fn area(mask: &Mask) -> usize {
    mask.data.iter().filter(|&&id| id == 1).count()
}

fn regions(mask: &Mask) -> usize {
    let mut seen = vec![false; mask.data.len()];
    let mut count = 0;
    for start in 0..seen.len() {
        if !seen[start] && mask.data[start] == 1 {
            math::flood(mask.width, &mut seen, start, |pixel| mask.data[pixel] == 1);
            count += 1;
        }
    }
    count
}

/// The truth along three rows of pixels in every 24, which cross some of the particles.
fn strokes(truth: &Mask) -> Layer {
    let lines = Plane::from_fn(truth.width, truth.height, |x, y| (y % 24 / 3 == 4).then(|| truth.at(x, y)));
    Layer::from_plane(&lines, |class| class.map(|class| Label::direct(class.into())))
}

fn stroked_particles() -> (Picture, Layer) {
    let (picture, truth) = particles(SIDE, SIDE, 120.0, 0);
    (picture, strokes(&truth))
}

fn by_cluster(truth: &Mask) -> Layer {
    let layout = config("auto", Some(8)).layout(truth.width, truth.height);
    let labels = direct_labels(truth).patch_labels(&layout);
    Layer::from_patches(&layout, |patch| labels[patch].map(|label| Label { origin: Origin::Cluster, ..label }))
}

#[test]
fn a_line_that_wins_no_patch_is_learned_from_masks() {
    let cracked = |seed: u64| {
        let truth = Plane::from_fn(SIDE, SIDE, |x, y| {
            u8::from((y + 30 * seed as usize).abs_diff(40 + x * seed as usize / 3) < 2)
        });
        let texture = Texture::new(0, seed);
        (grey(SIDE, SIDE, |x, y| texture.at(x as f32, y as f32) as u8 / (1 + 5 * truth.at(x, y))), truth)
    };
    let images = (0..4).map(cracked).map(|(picture, truth)| (picture, direct_labels(&truth)));
    let Trained { model, decisions, .. } = trained(config("auto", Some(16)), images);
    assert!(!decisions.iter().any(|decision| matches!(decision, Decision::NeverPredicted(_))));
    let (picture, truth) = cracked(5);
    assert!(iou(&mask(&model, &picture), &truth) > 0.8);
}

#[test]
fn strokes_on_one_image_find_each_particle_once_at_any_exposure() {
    let model = train([stroked_particles()]);
    for ground in [60.0, 120.0, 200.0] {
        let (picture, truth) = particles(SIDE, SIDE, ground, 1);
        let found = mask(&model, &picture);
        assert!(iou(&found, &truth) > 0.75, "{} at {ground}", iou(&found, &truth));
        assert_eq!(regions(&found), 64, "at {ground}");
    }
}

#[test]
fn an_image_of_one_class_keeps_it_where_brightness_is_the_signal() {
    for gap in [24.0, 100.0] {
        let shaded = |truth: &Mask| {
            let mut random = Random::new(0);
            grey(SIDE, SIDE, |x, y| (80.0 + gap * f32::from(truth.at(x, y)) + 6.0 * random.normal()) as u8)
        };
        let halves = Plane::from_fn(SIDE, SIDE, |x, _| u8::from(x >= SIDE / 2));
        let model = train([(shaded(&halves), strokes(&halves))]);
        assert!(model.pixels.is_some());
        for all in [0, 1].map(|class| Plane::filled(SIDE, SIDE, class)) {
            assert!(share_equal(&mask(&model, &shaded(&all)).data, &all.data) > 0.99, "a gap of {gap}");
        }
    }
}

#[test]
fn labels_of_whole_patches_and_dabs_on_wide_regions_leave_masks_to_the_patches() {
    let (picture, truth) = mosaic(0);
    let rough = by_cluster(&truth);
    let dab = Layer::from_stroke(truth.width, truth.height, &[[20.0, 20.0]], 6.0, Label::direct(0));
    let selected = rough.map(|label| Some(Label::direct(label.class)));
    for layer in [rough.combine(&dab, Label::over), selected, rough] {
        assert!(train([(picture.clone(), layer)]).pixels.is_none());
    }
}

#[test]
fn strokes_on_particles_refine_labels_by_the_cluster() {
    let (picture, truth) = particles(SIDE, SIDE, 120.0, 0);
    let ground = by_cluster(&truth.map(|_| 0));
    let dabs = strokes(&truth).map(|label| (label.class == 1).then_some(label));
    let model = train([(picture, ground.combine(&dabs, Label::over))]);
    let (picture, truth) = particles(SIDE, SIDE, 120.0, 1);
    let found = iou(&mask(&model, &picture), &truth);
    assert!(found > 0.6, "{found}");
}

#[test]
fn a_fitted_model_keeps_thin_things_and_serves_any_camera() {
    let fitted = FeatureConfig { scale: Scale::Fit(48), ..config("auto", Some(4)) };
    let model = trained(fitted, [stroked_particles()]).model;
    let (picture, truth) = particles(SIDE, SIDE, 120.0, 1);
    assert!(iou(&mask(&model, &picture), &truth) > 0.75);
    let enlarged = Mask::from_fn(3 * SIDE, 3 * SIDE, |x, y| truth.at(x / 3, y / 3));
    assert!(iou(&mask(&model, &picture.resized(3 * SIDE, 3 * SIDE)), &enlarged) > 0.7);
}

#[test]
fn a_class_that_is_only_suggested_is_not_overruled() {
    let (picture, truth) = mosaic(0);
    let suggested = by_cluster(&truth).map(|label| Some(Label { origin: Origin::Suggested, ..label }));
    let stroke = Layer::from_stroke(truth.width, truth.height, &[[5.0, 20.0], [50.0, 20.0]], 2.0, Label::direct(0));
    let model = train([(picture.clone(), suggested.combine(&stroke, Label::over))]);
    assert!(share_equal(&mask(&model, &picture).data, &truth.data) > 0.9);
}

#[test]
fn sensitivity_moves_the_border_and_is_saved() {
    let (picture, _) = particles(SIDE, SIDE, 120.0, 1);
    let mut model = train([stroked_particles()]);
    for detail in [Detail::Pixels, Detail::Patches, Detail::Discs] {
        model.detail = detail;
        let [less, usual, more] = [-6, 0, 6].map(|sensitivity| {
            model.classes[1].sensitivity = sensitivity;
            area(&mask(&Model::from_bytes(&model.to_bytes()).unwrap(), &picture))
        });
        assert!(less < usual && usual < more, "{detail}: {less}, {usual}, {more}");
    }
}

#[test]
fn a_part_and_each_tile_have_the_pixels_of_the_whole() {
    let images = (0..2).map(|seed| particles(SIDE, SIDE, 120.0, seed));
    let model = train(images.map(|(picture, truth)| (picture, direct_labels(&truth))));
    assert!(model.pixels.as_ref().unwrap().coarse.is_some());
    // Its two tiles meet at 864, and the part is one tile across that place.
    let (picture, _) = particles(1700, 70, 120.0, 2);
    let features = model.config.extract(&picture, Purpose::Answering).unwrap();
    let probabilities = model.probabilities(&features, model.detail);
    let original = || Ok(Cow::Borrowed(&picture));
    let image =
        Segmenting { features: &features, probabilities: &probabilities, detail: model.detail, original: &original };
    let whole = model.segment(&image, (1700, 70)).unwrap();
    let part = model.segment_part(&image, (1700, 70), Rect { x: 701, y: 9, width: 333, height: 50 }).unwrap();
    let inside = |mask: &Mask| iproduct!(9..59, 701..1034).map(|(y, x)| mask.at(x, y)).collect_vec();
    assert!(inside(&whole).contains(&0) && inside(&whole).contains(&1));
    assert_eq!(inside(&whole), inside(&part));
}

#[test]
fn an_image_of_very_many_patches_is_segmented_in_sections_within_its_crop() {
    let mut model = trained(config("auto", Some(2)), [stroked_particles()]).model;
    model.config.crop = Crop([5, 0, 0, 3]);
    let (picture, truth) = particles(1300, 1000, 120.0, 1);
    let found = mask(&model, &picture);
    assert_eq!(found.data.iter().filter(|&&id| id == 255).count(), 1300 * 1000 - 1295 * 997);
    // The sections meet at 773 across and 768 down.
    let about_the_seams = Rect { x: 700, y: 700, width: 150, height: 150 };
    assert!(iou(&found, &truth) > 0.75 && iou(&found.cropped(about_the_seams), &truth.cropped(about_the_seams)) > 0.75);
}

#[test]
fn a_map_ignores_exposure_unless_brightness_is_all_that_an_image_has() {
    let shift_on_the_map = |pictures: Vec<Picture>| {
        let config = config("auto", Some(8));
        let source = InMemory::extract(&config, pictures, Purpose::Training).unwrap();
        let index = SampleIndex::new(source.features.iter().map(|features| features.layout).collect()).unwrap();
        let reader = FeatureReader { config: &config, source: &source };
        let (_, rows) = reader.sample_for_map(&index.patch_refs(&index.all()), usize::MAX, 0).unwrap();
        let (dark, bright) = rows.view().split_at(ndarray::Axis(0), rows.nrows() / 2);
        (math::mean(dark) - math::mean(bright)).pow2().sum().sqrt()
    };
    let exposed = |contrast: usize| {
        let noise = noise(SIDE, SIDE, 0).to_bytes(None);
        let value = |x: usize, y: usize| contrast * (x / 48 % 2) + usize::from(noise[y * SIDE + x] / 16);
        [70, 160].map(|ground| grey(SIDE, SIDE, |x, y| (ground + value(x, y)) as u8)).into()
    };
    let [with_parts, without] = [20, 0].map(|contrast| shift_on_the_map(exposed(contrast)));
    assert!(with_parts < 1.5 && without > 2.0, "{with_parts} and {without}");
}

#[test]
fn the_thinnest_class_has_the_width_of_its_lines() {
    let drawn =
        |is_on: fn(usize, usize) -> bool| direct_labels(&Plane::from_fn(200, 100, |x, y| u8::from(is_on(x, y))));
    let width = |layer: Layer| thinnest_width([&layer]).unwrap();
    assert_eq!(width(drawn(|x, _| (50..54).contains(&x))), 2.0 * 400.0 / 208.0);
    // A cross, whose arms meet in a square of 4 by 4.
    assert_eq!(width(drawn(|x, y| (50..54).contains(&x) || (20..24).contains(&y))), 2.0 * 1184.0 / 600.0);
    assert_eq!(thinnest_width([&by_cluster(&mosaic(0).1)]), None);
}

#[test]
fn only_photographs_of_broad_regions_are_shrunk() {
    let photo = Header { width: 960, height: 720, colour: true, ..Header::default() };
    let proposed = |header: &Header, period: usize| {
        let stripes = direct_labels(&Plane::from_fn(960, 720, |x, _| (x / period % 2) as u8));
        let config = FeatureConfig::propose(&[header], false).for_labels(&[header], [&stripes]);
        (config.scale, config.unit)
    };
    assert_eq!(proposed(&photo, 240), (Scale::Fit(512), Unit::Patch(8)));
    assert_eq!(proposed(&photo, 6), (Scale::Native, Unit::Patch(8)));
    let micrograph = Header { pixel_size: PixelSize::new(0.5, 0.5), ..photo };
    assert_eq!(proposed(&micrograph, 240), (Scale::Native, Unit::Patch(15)));
}
