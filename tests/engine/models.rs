use crate::support::*;
use strum::VariantArray;
use textonic::classify::Method;
use textonic::features::{Crop, FeatureConfig, Scale};
use textonic::imaging::{Picture, Samples};
use textonic::labels::{IGNORED, Label, Layer, Origin};
use textonic::model::{Answer, Detail, Model, Verdict};
use textonic::train::{Decision, Effort, TrainingError, TrainingSpec};

fn verdict(model: &Model, picture: &Picture) -> Verdict {
    let Ok(Answer::Class(verdict)) = model.classify(picture) else { panic!("expected a class") };
    verdict
}

fn mask(model: &Model, picture: &Picture) -> Vec<u8> {
    let Ok(Answer::Mask(mask)) = model.classify(picture) else { panic!("expected a mask") };
    assert_eq!((mask.width, mask.height), (picture.width, picture.height));
    mask.data
}

fn train(
    config: FeatureConfig,
    images: impl IntoIterator<Item = (Picture, Layer)>,
    change: impl FnOnce(&mut TrainingSpec),
) -> Model {
    let (document, all_features) = project(config, images);
    let mut training_spec = document.training_spec();
    change(&mut training_spec);
    Model::from_bytes(&training_spec.train(&all_features, Effort::Full).unwrap().model.to_bytes()).unwrap()
}

fn of_textures(kinds: usize, each: u64) -> Model {
    train(
        FeatureConfig::default(),
        itertools::iproduct!(0..kinds, 0..each).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16)),
        |_| (),
    )
}

pub fn labelled_mosaic(seed: u64) -> (Picture, Layer) {
    let (picture, truth) = mosaic(seed);
    (picture, Layer::from_plane(&truth, |kind| Some(Label::direct(2 * u16::from(kind) + 2))))
}

fn accuracy_on_a_new_mosaic(model: &Model) -> f32 {
    let (picture, truth) = mosaic(99);
    share_equal(&mask(model, &picture), &truth.map(|kind| 2 * kind + 2).data)
}

#[test]
fn the_default_keeps_its_answer_when_a_sample_is_turned_or_dimmed() {
    let model = of_textures(4, 6);
    for (kind, angle, gain) in itertools::iproduct!(0..4, [0.0, 0.2, 0.39, 0.9, 1.57, 2.5], [1.0, 0.4]) {
        assert_eq!(
            verdict(&model, &Texture::new(kind, 50).picture(64, angle, gain)).class,
            kind,
            "at {angle} and {gain}"
        );
    }
}

#[test]
fn an_untaught_texture_is_unknown_even_with_one_class() {
    for kinds in [1, 3] {
        let model = of_textures(kinds, 30);
        let unknown = |kind| (100..120).filter(|&seed| verdict(&model, &texture(kind, seed)).unknown).count();
        assert!(unknown(0) <= 3 && unknown(3) >= 18, "{kinds} classes: {} and {}", unknown(0), unknown(3));
    }
}

#[test]
fn colour_is_used_where_texture_cannot_tell() {
    let tinted = |class: u16, seed| {
        let pixel = |grey: u8| if class == 0 { [grey, grey / 2, grey / 2] } else { [grey / 2, grey / 4 * 3, grey / 2] };
        Picture::new(64, 64, Samples::U8(texture(0, seed).to_bytes(None).into_iter().flat_map(pixel).collect()))
            .unwrap()
    };
    for method in [Method::Auto, Method::Knn, Method::Svm] {
        let images = (0..24).map(|seed| whole_label(tinted(seed as u16 % 2, seed), seed as u16 % 2));
        let model = train(FeatureConfig::default(), images, |training_spec| {
            training_spec.options.classifier.classifier = method
        });
        let is_right = |seed: u64| verdict(&model, &tinted(seed as u16 % 2, seed)).class == seed as usize % 2;
        assert!((50..60).all(is_right), "{method}");
    }
}

#[test]
fn every_detail_segments_a_new_mosaic_and_keeps_the_ids() {
    let accuracies = Detail::VARIANTS.iter().map(|&detail| {
        accuracy_on_a_new_mosaic(&train(config("auto", Some(8)), (0..4).map(labelled_mosaic), |training_spec| {
            training_spec.options.detail = detail
        }))
    });
    let [patches, context, pixels, discs] = accuracies.collect::<Vec<_>>()[..] else { panic!("four details") };
    assert!(
        patches > 0.95 && context >= patches - 0.005 && pixels > 0.95 && discs > patches,
        "{patches} {context} {pixels} {discs}"
    );
}

#[test]
fn pixel_masks_follow_an_edge_of_colour_that_cuts_through_patches() {
    let tinted = |seed| {
        let (grey, truth) = mosaic(seed);
        let tint =
            |(grey, &kind): (u8, &u8)| [0, 1, 2].map(|channel| grey / 8 + if channel == kind { 180 } else { 40 });
        let pixels = grey.to_bytes(None).into_iter().zip(&truth.data).flat_map(tint).collect();
        (Picture::new(grey.width, grey.height, Samples::U8(pixels)).unwrap(), labelled_mosaic(seed).1)
    };
    let [blocks, pixels] = [Detail::Context, Detail::Pixels].map(|detail| {
        let model =
            train(config("auto", Some(8)), (0..4).map(tinted), |training_spec| training_spec.options.detail = detail);
        1.0 - share_equal(&mask(&model, &tinted(99).0), &mosaic(99).1.map(|kind| 2 * kind + 2).data)
    });
    assert!(pixels < 0.7 * blocks, "errors: {pixels} against {blocks}");
}

#[test]
fn a_class_with_one_example_does_not_hide_the_unknown() {
    let kinds = [0, 0, 0, 0, 0, 0, 0, 0, 1, 2];
    let images = kinds.into_iter().zip(0..).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let model = train(FeatureConfig::default(), images, |_| ());
    assert!(verdict(&model, &grey(64, 64, |x, y| 200 * ((x / 4 + y / 4) % 2) as u8)).unknown);
}

#[test]
fn every_classifier_and_the_papers_features_segment_a_mosaic() {
    for (&classifier, (spec, patch)) in
        itertools::iproduct!(Method::VARIANTS, [("auto", 8), ("riu2:8,1+16,2", 16), ("windows", 16)])
    {
        let model = train(config(spec, Some(patch)), (0..3).map(labelled_mosaic), |training_spec| {
            training_spec.options.classifier.classifier = classifier
        });
        assert!(accuracy_on_a_new_mosaic(&model) > 0.8, "{classifier} on {spec}: {}", accuracy_on_a_new_mosaic(&model));
    }
}

#[test]
fn one_thin_stroke_trains() {
    let (picture, dense) = labelled_mosaic(0);
    let stroke = Layer::from_stroke(192, 128, &[[0.0, 50.0], [192.0, 80.0]], 1.0, Label::direct(0));
    let model = train(config("auto", Some(8)), [(picture, dense.combine(&stroke, |label, on| on.and(label)))], |_| ());
    assert!(accuracy_on_a_new_mosaic(&model) > 0.85);
}

#[test]
fn position_is_used_only_where_it_tells() {
    let halves = |seed| {
        let picture = grey(96, 64, |x, y| Texture::new(2, seed).at(x as f32, y as f32) as u8);
        (
            picture,
            Layer::from_plane(&textonic::imaging::Plane::from_fn(96, 64, |_, y| y / 32), |half| {
                Some(Label::direct(half as u16))
            }),
        )
    };
    for (make, is_used) in [(&halves as &dyn Fn(u64) -> (Picture, Layer), true), (&labelled_mosaic, false)] {
        let (document, all_features) = project(config("auto", Some(8)), (0..9).map(make));
        let decisions = document.training_spec().train(&all_features, Effort::Full).unwrap().decisions;
        assert_eq!(decisions, [Decision::Position { is_used, held_out: 2 }]);
    }
}

#[test]
fn a_fitted_model_serves_a_larger_camera_and_its_crop_stays_unlabelled() {
    let fitted = FeatureConfig { scale: Scale::Fit(192), ..config("auto", Some(8)) };
    let model = train(fitted.clone(), (0..4).map(labelled_mosaic), |_| ());
    let (picture, truth) = mosaic(99);
    let expected = textonic::imaging::Plane::from_fn(768, 512, |x, y| 2 * truth.at(x / 4, y / 4) + 2);
    assert!(share_equal(&mask(&model, &picture.resized(768, 512)), &expected.data) > 0.85);
    let cropped = train(FeatureConfig { crop: Crop([0, 0, 0, 28]), ..fitted }, (0..2).map(labelled_mosaic), |_| ());
    assert_eq!(mask(&cropped, &picture).iter().position(|&id| id == 255), Some(100 * 192));
}

#[test]
fn ignored_samples_and_empty_classes_are_left_out() {
    let images = [(0, 3), (1, 7), (2, IGNORED)]
        .into_iter()
        .flat_map(|(kind, class)| (0..3).map(move |seed| whole_label(texture(kind, seed), class)));
    let model = train(FeatureConfig::default(), images, |training_spec| {
        training_spec.classes.push(textonic::labels::Class::new(5, "empty", &[]))
    });
    assert_eq!(model.classes.iter().map(|class| class.id).collect::<Vec<_>>(), [3, 7]);
}

#[test]
fn flat_and_repeated_images_give_a_model() {
    let flat = |level: u8| grey(20, 20, |_, _| level);
    for patch in [None, Some(5)] {
        let model = train(
            config("auto", patch),
            [(10, 0), (10, 1), (200, 1), (0, 0)].map(|(level, class)| whole_label(flat(level), class)),
            |_| (),
        );
        let image_features = model.config.extract(&flat(90), textonic::features::Purpose::Answering).unwrap();
        assert!(model.probabilities(&image_features, Detail::Pixels).iter().all(|share| (0.0..=1.0).contains(share)));
    }
}

#[test]
fn a_few_corrections_outweigh_a_wrong_cluster() {
    let (picture, dense) = labelled_mosaic(0);
    let by_cluster = dense.map(|label| Some(Label { class: label.class.min(4), origin: Origin::Cluster }));
    let stroke = Layer::from_stroke(192, 128, &[[170.0, 8.0], [160.0, 120.0]], 10.0, Label::direct(6));
    let model = train(config("auto", Some(8)), [(picture.clone(), by_cluster.combine(&stroke, Label::over))], |_| ());
    assert_eq!([40, 64, 90].map(|y| mask(&model, &picture)[y * 192 + 165]), [6; 3]);
}

#[test]
fn the_first_model_format_still_answers() {
    let model = Model::from_bytes(include_bytes!("../fixtures/version-1-patches.textonic")).unwrap();
    assert!(accuracy_on_a_new_mosaic(&model) > 0.85);
    let model = Model::from_bytes(include_bytes!("../fixtures/version-1-images.textonic")).unwrap();
    assert!((0..2).all(|kind| verdict(&model, &texture(kind, 77)).class == kind));
}

#[test]
fn a_classifying_som_has_the_size_asked_for_and_is_the_operators_map() {
    let images = itertools::iproduct!(0..3, 0..12).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let model = train(config("u2:8,1", None), images, |training_spec| {
        training_spec.options.classifier.classifier = Method::Som;
        training_spec.options.classifier.map = Some((5, 3));
    });
    let display = model.display.as_ref().unwrap();
    assert_eq!((display.fitted_som.som.lattice.width, display.fitted_som.som.lattice.height), (5, 3));
    for (kind, seed) in itertools::iproduct!(0..4, 50..55) {
        let picture = texture(kind, seed);
        let image_features = model.config.extract(&picture, textonic::features::Purpose::Answering).unwrap();
        let (_, novelty) =
            model.examine(&image_features, &|| Ok(std::borrow::Cow::Borrowed(&picture)), (1, 1)).unwrap();
        assert_eq!(usize::from(display.node_classes[novelty.unwrap().node as usize]), verdict(&model, &picture).class);
    }
}

#[test]
fn a_class_in_a_single_image_does_not_stop_the_held_out_choices() {
    let (mut document, all_features) = project(config("auto", Some(8)), (0..8).map(labelled_mosaic));
    document.classes.push(textonic::labels::Class::new(9, "rare", &[]));
    let spot = Layer::from_stroke(192, 128, &[[20.0, 20.0], [30.0, 20.0]], 8.0, Label::direct(9));
    for image in 0..8 {
        let mut training_spec = document.training_spec();
        training_spec.labelled_images[image].layer =
            training_spec.labelled_images[image].layer.combine(&spot, |old, new| new.or(old)).into();
        let decisions = training_spec.train(&all_features, Effort::Answers).unwrap().decisions;
        assert!(matches!(decisions[..], [Decision::Position { .. }, ..]), "in image {image}: {decisions:?}");
    }
}

#[test]
fn discs_refuse_features_that_are_no_means() {
    let mut model = train(config("u2:8,1 centiles", Some(16)), [labelled_mosaic(0)], |_| ());
    model.detail = Detail::Discs;
    assert_refused(model.classify(&mosaic(1).0), "discs cannot be used");
}

#[test]
fn every_patch_of_a_tiny_photograph_covers_a_pixel() {
    for side in [8, 32, 50, 70, 100] {
        let header = textonic::imaging::Header { width: side, height: side, colour: true, ..Default::default() };
        let layout = FeatureConfig::propose(&[&header], false).layout(side, side);
        let is_empty = |patch: usize| layout.rect(patch).width * layout.rect(patch).height == 0;
        assert!(!(0..layout.grid.count()).any(is_empty), "{side} pixels");
    }
}

#[test]
fn training_says_which_classes_it_could_not_learn() {
    let (mut document, all_features) =
        project(FeatureConfig::default(), (0..3).map(|seed| whole_label(texture(0, seed), 4)));
    document.classes.push(textonic::labels::Class::new(1, "empty", &[]));
    let trained = document.training_spec().train(&all_features, Effort::Full).unwrap();
    assert_eq!(trained.decisions, [Decision::NeverPredicted(vec!["empty".into()]), Decision::OnlyOneClass]);
}

#[test]
fn what_cannot_be_trained_is_refused_by_its_cause() {
    let (document, all_features) = project(config("auto", Some(32)), [labelled_mosaic(0)]);
    let error = |change: fn(&mut TrainingSpec)| {
        let mut spec = document.training_spec();
        change(&mut spec);
        spec.train(&all_features, Effort::Full).err().unwrap()
    };
    assert_eq!(error(|spec| spec.labelled_images.clear()), TrainingError::NoLabels);
    assert_eq!(error(|spec| spec.classes.clear()), TrainingError::UnknownClass);
    assert_eq!(error(|spec| spec.options.bins = Some(0)), TrainingError::Bins);
    assert_eq!(error(|spec| spec.options.keyframes = Some(1001)), TrainingError::Keyframes);
    assert_eq!(
        error(|spec| spec.options.classifier.k = 0),
        TrainingError::Fit(textonic::classify::FitError::Neighbours)
    );
    let chi_squared = error(|spec| spec.options.classifier.distance = Some(textonic::math::Distance::ChiSquared));
    assert!(matches!(chi_squared, TrainingError::UnsuitedDistance { .. }));
}
