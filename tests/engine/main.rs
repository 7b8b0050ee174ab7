//! The engine's behaviour, against independent answers.
#![cfg(not(target_arch = "wasm32"))]

mod balance;
mod blocks;
mod classifiers;
mod context;
mod defects;
mod documents;
mod edits;
mod exchange;
mod features;
mod formats;
mod framing;
mod fuzz;
mod guide;
mod importing;
mod instruments;
mod jobs;
mod learning;
mod maps;
mod measuring;
mod model_file;
mod models;
mod monitor;
mod near_duplicates;
mod pixel_stage;
mod pixels;
mod pretrained;
mod released;
#[path = "../support/mod.rs"]
mod support;

use textonic::math::Matrix;

/// An answer of scikit-image, scikit-learn or ONNX Runtime. `benches/references.py` writes them.
fn reference(name: &str) -> Matrix {
    let all: std::collections::BTreeMap<String, Vec<Vec<f32>>> =
        serde_json::from_str(include_str!("../fixtures/references.json")).unwrap();
    textonic::math::matrix(all[name].concat(), all[name][0].len())
}
