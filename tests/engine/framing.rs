//! The camera's region, in the project and in the model.

use crate::models::labelled_mosaic;
use crate::support::*;
use textonic::features::{FeatureConfig, Scale};
use textonic::imaging::{Framing, Mask, Picture, Samples};
use textonic::labels::Layer;
use textonic::model::{Answer, Model};
use textonic::project::{Document, format};
use textonic::train::Effort;

fn middle_of(width: usize, height: usize) -> Framing {
    Framing { region: Some([0.25, 0.25, 0.75, 0.75]), zoom: None, frame_size: Some([width, height]) }
}

/// A frame of twice the size, with the picture in its middle and checks around it.
fn surrounded(picture: &Picture) -> Picture {
    let Samples::U8(values) = &picture.samples else { panic!("expected 8 bits") };
    let Picture { width, height, .. } = *picture;
    grey(2 * width, 2 * height, |x, y| match (x.checked_sub(width / 2), y.checked_sub(height / 2)) {
        (Some(x), Some(y)) if x < width && y < height => values[y * width + x],
        _ => 255 * ((x / 8 + y / 8) % 2) as u8,
    })
}

fn train(config: FeatureConfig, images: impl IntoIterator<Item = (Picture, Layer)>) -> Model {
    let (document, features) = project(config, images);
    document.training_spec().train(&features, Effort::Full).unwrap().model
}

fn saved(model: &Model, framing: Framing) -> Model {
    Model::from_bytes(&model.clone().framed(framing).to_bytes()).unwrap()
}

#[test]
fn a_saved_frame_is_cut_to_the_models_region_and_a_taught_frame_is_not_cut_again() {
    let images = itertools::iproduct!(0..2, 0..6).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let plain = train(FeatureConfig { scale: Scale::Fit(64), ..FeatureConfig::default() }, images);
    let framed = saved(&plain, Framing { zoom: Some(0.5), ..middle_of(128, 128) });
    assert_eq!(framed.framing(), middle_of(128, 128), "a model that fits images to one size takes no zoom");

    let verdict = |model: &Model, picture: &Picture| match model.classify(picture).unwrap() {
        Answer::Class(verdict) => (verdict.class, verdict.unknown, verdict.probabilities),
        _ => panic!("expected a class"),
    };
    let taught = texture(1, 2);
    let expected = verdict(&plain, &taught);
    assert_eq!((expected.0, expected.1), (1, false));
    assert!(verdict(&plain, &surrounded(&taught)).1, "the whole frame is unknown");
    assert_eq!(verdict(&framed, &surrounded(&taught)), expected);
    assert_eq!(verdict(&framed, &taught), expected);
}

#[test]
fn the_mask_of_a_saved_frame_has_its_size_and_is_unlabelled_outside_the_region() {
    let plain = train(config("riu2:8,1", Some(16)), (0..2).map(labelled_mosaic));
    let mask = |model: &Model, picture: &Picture| match model.classify(picture).unwrap() {
        Answer::Mask(mask) => mask,
        _ => panic!("expected a mask"),
    };
    let (middle, _) = mosaic(5);
    for (zoom, step) in [(1.0, 1), (0.5, 2)] {
        let inner = mask(&plain, &middle.resized(192 / step, 128 / step));
        let expected = Mask::from_fn(384, 256, |x, y| match (x, y) {
            (96..288, 64..192) => inner.at((x - 96) / step, (y - 64) / step),
            _ => 255,
        });
        let framed = saved(&plain, Framing { zoom: Some(zoom), ..middle_of(384, 256) });
        assert!(mask(&framed, &surrounded(&middle)) == expected, "at {zoom}");
    }
}

#[test]
fn a_project_keeps_its_framing_and_one_outside_the_frame_is_refused() {
    let reopened = |framing| {
        let mut document = Document::default();
        document.settings.framing = framing;
        let records = document.records();
        format::decode_document(records.iter().map(format::encode).map(|(key, text)| (key, text.unwrap())))
    };
    let framing = Framing { zoom: Some(0.5), ..middle_of(1280, 720) };
    assert_eq!(reopened(framing).unwrap().settings.framing, framing);
    assert_refused(reopened(Framing { region: Some([0.5, 0.0, 0.2, 1.0]), ..framing }), "region");
    assert_refused(reopened(Framing { zoom: Some(1000.0), ..framing }), "scale");
}
