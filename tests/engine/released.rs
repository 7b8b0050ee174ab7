//! What users saved with a release gives the answers that it gave then. The fixtures are never written again.

use crate::support::*;
use serde::Deserialize;
use std::collections::BTreeMap;
use textonic::exchange::archive::ProjectFile;
use textonic::exchange::bundle::Bundle;
use textonic::features::{InMemory, Purpose};
use textonic::imaging::{self, Picture};
use textonic::model::{Answer, Model};
use textonic::train::Effort;

/// Processors differ in the last digits of a sum of products.
const ROUNDING: f32 = 2e-5;
const PROBES: [&str; 3] = ["known.png", "untaught.png", "mosaic.png"];

/// All that a model says about one picture.
#[derive(Debug, Deserialize)]
struct Reading {
    probabilities: Vec<f32>,
    node: u32,
    novelty: f32,
    /// As runs of (class id, length).
    mask: Vec<(u8, usize)>,
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn probe(name: &str) -> Picture {
    imaging::decode(&fixture(&format!("probes/{name}")), 0).unwrap()
}

fn answers<T: serde::de::DeserializeOwned>(name: &str) -> BTreeMap<String, T> {
    serde_json::from_slice(&fixture(name)).unwrap()
}

fn read(model: &Model, picture: &Picture) -> Reading {
    let image_features = model.config.extract(picture, Purpose::Answering).unwrap();
    let size = (picture.width, picture.height);
    let (answer, novelty) = model.examine(&image_features, &|| Ok(std::borrow::Cow::Borrowed(picture)), size).unwrap();
    let novelty = novelty.unwrap();
    let mask = match answer {
        Answer::Mask(mask) => mask.data.chunk_by(u8::eq).map(|run| (run[0], run.len())).collect(),
        Answer::Class(_) | Answer::Inspection(_) => Vec::new(),
    };
    let probabilities = model.probabilities(&image_features, model.detail).into_iter().collect();
    Reading { probabilities, node: novelty.node, novelty: novelty.score, mask }
}

#[track_caller]
fn assert_answers(name: &str, model: &Model, expected: &[Reading]) {
    for (picture, expected) in itertools::zip_eq(PROBES, expected) {
        println!("{name} on {picture}");
        let found = read(model, &probe(picture));
        assert_close(&found.probabilities, &expected.probabilities, ROUNDING);
        assert_close([&found.novelty], [&expected.novelty], 1e-3 * expected.novelty);
        assert_eq!(found.node, expected.node);
        assert_eq!(found.mask, expected.mask);
    }
}

#[test]
fn models_of_version_1_give_their_answers_and_keep_them_when_saved_again() {
    let all: BTreeMap<String, Vec<Reading>> = answers("version-1/models.json");
    assert_eq!(all.len(), 19);
    for (name, expected) in all {
        let model = Model::from_bytes(&fixture(&format!("version-1/{name}.textonic"))).unwrap();
        assert_answers(&name, &model, &expected);
        assert_answers(&name, &Model::from_bytes(&model.to_bytes()).unwrap(), &expected);
    }
}

/// They hold the same models as the files of version 1 with their names.
#[test]
fn models_of_version_2_give_their_answers() {
    let all: BTreeMap<String, Vec<Reading>> = answers("version-1/models.json");
    let classifiers = ["knn", "som", "svm", "logistic", "lda", "network"].map(|method| format!("scene-{method}"));
    let others = ["material-lda", "one-class", "bins", "every-family", "cropped-and-scaled", "discs"].map(String::from);
    for name in classifiers.iter().chain(&others) {
        let file = fixture(&format!("version-2/{name}.textonic"));
        assert_eq!(file[8], 2);
        assert_answers(name, &Model::from_bytes(&file).unwrap(), &all[name]);
    }
}

/// Rounding may tip a pixel on a border.
#[test]
fn a_model_with_a_pixel_stage_gives_its_mask() {
    let model = Model::from_bytes(&fixture("version-2/pixels.textonic")).unwrap();
    let stage = model.pixels.as_ref().unwrap();
    assert!(stage.coarse.is_some() && stage.levelling.is_some() && stage.colours == 2);
    assert_eq!(model.classes[1].sensitivity, 2);
    let Ok(Answer::Mask(mask)) = model.classify(&probe("particles.png")) else { panic!("expected a mask") };
    let expected = imaging::decode(&fixture("version-2/pixels.png"), 0).unwrap().to_bytes(None);
    assert!(share_equal(&mask.data, &expected) > 0.9995);
}

#[test]
fn models_with_the_network_give_their_answers() {
    install_network();
    let model = |name: &str| Model::from_bytes(&fixture(&format!("version-2/pretrained-{name}.textonic"))).unwrap();
    assert!(model("patches").pixels.unwrap().token_axes.is_some());
    let Ok(Answer::Mask(mask)) = model("patches").classify(&probe("particles.png")) else { panic!("expected a mask") };
    let expected = imaging::decode(&fixture("version-2/pretrained-patches.png"), 0).unwrap().to_bytes(None);
    assert!(share_equal(&mask.data, &expected) > 0.9995);
    for (picture, expected) in answers::<Vec<f32>>("version-2/pretrained-images.json") {
        assert_close(&read(&model("images"), &probe(&picture)).probabilities, &expected, 1e-3);
    }
}

#[test]
fn detectors_give_their_scores() {
    install_network();
    for (name, expected) in answers::<[f32; 3]>("version-2/detectors.json") {
        let model = Model::from_bytes(&fixture(&format!("version-2/{name}.textonic"))).unwrap();
        let score = |picture| match model.classify(&probe(picture)).unwrap() {
            Answer::Inspection(inspection) => inspection.score,
            _ => panic!("expected an inspection"),
        };
        assert_close(&PROBES.map(score), &expected, 2e-3);
    }
}

#[test]
fn the_default_features_keep_their_values() {
    let golden: BTreeMap<String, Vec<f32>> = answers("version-1/features.json");
    let picture = probe("known.png");
    for (name, patch) in [("material", None), ("scene", Some(16))] {
        let config = config(name, patch);
        let image_features = config.extract(&picture, Purpose::Training).unwrap();
        assert_close(config.expand(&image_features, None).iter(), &golden[name], ROUNDING);
        if patch.is_none() {
            assert_close(&image_features.augmented.unwrap(), &golden["material turned"], ROUNDING);
        }
    }
}

#[test]
fn the_painted_map_of_a_version_1_project_is_still_its_classifier() {
    let bytes = std::io::Cursor::new(fixture("version-1/painted.textonic-project"));
    let mut file = ProjectFile::open(Bundle::open(bytes).unwrap()).unwrap();
    let (name, document) = file.contents().unwrap().parse().unwrap();
    assert_eq!(name, "Painted");
    let decode =
        |(id, _): (textonic::project::ImageId, _)| imaging::decode(&file.original(id.file).unwrap(), 0).unwrap();
    let pictures = document.included().map(decode).collect();
    let all_features = InMemory::extract(&document.settings.config, pictures, Purpose::Training).unwrap();
    assert!(document.active_painting().is_some());
    let model = document.training_spec().train(&all_features, Effort::Full).unwrap().model;
    let all: BTreeMap<String, Vec<Reading>> = answers("version-1/models.json");
    assert_answers("the project", &model, &all["scene-painted"]);
}
