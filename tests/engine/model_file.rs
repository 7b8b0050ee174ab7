//! The model file as `docs/formats.md` describes it, read with the safetensors crate and not with the engine.

use crate::models::labelled_mosaic;
use crate::support::*;
use safetensors::SafeTensors;
use serde_json::{Value, json};
use strum::VariantArray;
use textonic::classify::Method;
use textonic::model::{Model, ModelFileError};
use textonic::train::Effort;
use xxhash_rust::xxh3::xxh3_64;

const HEADER_BYTES: usize = 20;

fn default_model_file() -> Vec<u8> {
    let (document, features) = project(config("auto", Some(16)), (0..2).map(labelled_mosaic));
    document.training_spec().train(&features, Effort::Full).unwrap().model.to_bytes()
}

fn settings(file: &[u8]) -> Value {
    let (_, header) = SafeTensors::read_metadata(&file[HEADER_BYTES..]).unwrap();
    serde_json::from_str(&header.metadata().as_ref().unwrap()["model"]).unwrap()
}

/// The file with one setting changed, and a checksum that fits.
fn with_setting(file: &[u8], key: &str, value: Value) -> Vec<u8> {
    let mut settings = settings(file);
    settings[key] = value;
    let tensors = SafeTensors::deserialize(&file[HEADER_BYTES..]).unwrap().tensors();
    let body = safetensors::serialize(tensors, Some([("model".into(), settings.to_string())].into_iter().collect()));
    let body = body.unwrap();
    [&file[..12], &xxh3_64(&body).to_le_bytes(), &body].concat()
}

#[test]
fn the_defaults_are_saved_as_what_they_stood_for() {
    let file = default_model_file();
    let settings = settings(&file);
    assert_eq!(&file[..12], b"TEXTONIC\x02\0\0\0");
    assert_eq!(settings["features"], "scene@1");
    assert_eq!(settings["classifier"]["method"], "network");
    assert_eq!(settings["mask"], "along-edges");
    let tensors = SafeTensors::deserialize(&file[HEADER_BYTES..]).unwrap();
    assert_eq!(tensors.tensor("classifier.layers.0").unwrap().shape(), [112 + 1, 128]);
    assert_eq!(tensors.tensor("classifier.layers.1").unwrap().shape(), [128 + 1, 3]);
}

#[test]
fn every_classifier_answers_the_same_after_saving() {
    let (mut document, features) = project(config("riu2:8,1", Some(32)), (0..2).map(labelled_mosaic));
    for &method in Method::VARIANTS {
        document.settings.training.classifier.classifier = method;
        let model = document.training_spec().train(&features, Effort::Full).unwrap().model;
        let loaded = Model::from_bytes(&model.to_bytes()).unwrap();
        let answers = |model: &Model| model.probabilities(&features.features[0], model.detail);
        assert_eq!(answers(&loaded), answers(&model), "{method}");
        assert_eq!(loaded.to_bytes(), model.to_bytes(), "{method}");
    }
}

#[test]
fn a_file_that_cannot_mean_one_thing_here_is_refused_with_its_cause() {
    let file = default_model_file();
    let open = |key, value| Model::from_bytes(&with_setting(&file, key, value));
    assert!(open("mask", json!("patches")).is_ok());
    assert_refused(open("features", json!("auto")), "does not name its features");
    assert_refused(open("features", json!("scene@2")), "update Textonic");
    assert_refused(open("pixel_stage", json!({})), "pixel_stage");
    assert_refused(open("features", json!("riu2@1:8,1")), "do not fit");
    assert_refused(open("crf", Value::Null), "crf.gains is unknown");

    let mut newer = file.clone();
    newer[8] = 3;
    assert_eq!(Model::from_bytes(&newer).unwrap_err(), ModelFileError::Newer(3));
    assert_eq!(Model::from_bytes(&file[..file.len() - 1]).unwrap_err(), ModelFileError::Damaged);
    assert_eq!(Model::from_bytes(b"PK\x03\x04").unwrap_err(), ModelFileError::Zip);
    assert_eq!(Model::from_bytes(b"").unwrap_err(), ModelFileError::NotAModel);
}

#[test]
fn the_modules_types_name_every_classifier() {
    let types = include_str!("../../src/api/types.d.ts");
    for method in Method::VARIANTS {
        assert!(types.contains(&format!("\"{method}\"")), "{method}");
    }
}
