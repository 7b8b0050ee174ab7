//! Reads model format 1 and converts it to format 2. This module is frozen.
//!
//! The body of such a file is [`Model`] in postcard's encoding, which goes by the order of fields and variants. These
//! types are therefore the format itself, under the names that it had. They use none of the engine's, whose changes
//! must not reach them.

use super::format::{self, MaskRule, SavedModel, Settings};
use crate::classify::{Parameters, Tensors};
use crate::{Context, Result, ensure, error};
use serde::Deserialize;

#[derive(Deserialize)]
struct Model {
    recipe: Recipe,
    classes: Vec<Class>,
    detail: String,
    lens: Lens,
    classifier: Classifier,
    context: Option<CrfContext>,
    watch: Option<Watch>,
}

#[derive(Deserialize)]
struct Recipe {
    features: String,
    patch: Option<usize>,
    /// The variants "native" and "fit" are encoded as an option's are.
    long_side: Option<usize>,
    crop: [usize; 4],
    range: Option<[f32; 2]>,
}

#[derive(Deserialize)]
struct Class {
    id: u16,
    name: String,
    colour: [u8; 3],
}

#[derive(Deserialize)]
struct Lens {
    columns: Option<Vec<u32>>,
    rest: bool,
    scaler: Option<Standardiser>,
}

#[derive(Deserialize)]
struct Standardiser {
    centre: Vec<f32>,
    gain: Vec<f32>,
}

#[derive(Deserialize)]
struct Matrix {
    _encoding: u8,
    shape: [usize; 2],
    values: Vec<f32>,
}

#[derive(Deserialize)]
struct Classifier {
    classes: usize,
    rooted: bool,
    rule: Rule,
}

#[derive(Deserialize)]
enum Rule {
    Constant,
    Knn { distance: String, k: u32, rows: Matrix, labels: Vec<u16> },
    Som { som: Som, shares: Matrix },
    Svm(Svm),
    Network { input: Standardiser, layers: Vec<Matrix> },
    Discriminant(Discriminant),
}

#[derive(Deserialize)]
struct Som {
    width: usize,
    height: usize,
    topology: String,
    distance: String,
    codebook: Matrix,
}

#[derive(Deserialize)]
struct Svm {
    distance: String,
    rate: f32,
    support: Matrix,
    weights: Vec<Matrix>,
    contests: Vec<Contest>,
    biases: Vec<f32>,
    sigmoids: Vec<Sigmoid>,
    decoding: String,
    sharpness: f32,
}

#[derive(Deserialize)]
struct Contest {
    _positive: u16,
    negative: Option<u16>,
}

#[derive(Deserialize)]
struct Sigmoid {
    slope: f32,
    offset: f32,
}

#[derive(Deserialize)]
struct Discriminant {
    support: Matrix,
    rate: f32,
    weights: Matrix,
    bias: Vec<f32>,
    centres: Matrix,
    sharpness: f32,
    spacing: Vec<f32>,
}

#[derive(Deserialize)]
struct CrfContext {
    gains: [Vec<f32>; 2],
    steps: [[f32; 5]; 2],
    _classes: usize,
    directed: bool,
    weights: Vec<f32>,
}

#[derive(Deserialize)]
struct Watch {
    lens: Lens,
    som: Som,
    node_classes: Vec<u16>,
    prototypes: Matrix,
    distance_limit: f32,
    own_limit: Option<f32>,
}

pub fn decode(body: &[u8]) -> Result<SavedModel> {
    let model: Model = postcard::from_bytes(body).about("its body")?;
    ensure!(model.classifier.classes == model.classes.len(), "its classifier has other classes than it has");
    let recipe = model.recipe;
    let class = |Class { id, name, colour }| format::Class { id, name, colour, sensitivity: None };
    let mut tensors = Tensors::default();
    let (display, novelty) = model.watch.map(|watch| watch.convert(&mut tensors)).unzip();
    let settings = Settings {
        features: resolved_features(&recipe).into(),
        network: None,
        detector: None,
        patch: recipe.patch,
        long_side: recipe.long_side,
        crop: recipe.crop,
        range: recipe.range,
        classes: model.classes.into_iter().map(class).collect(),
        transform: model.lens.convert(&mut tensors),
        classifier: model.classifier.convert(&mut tensors),
        crf: model.context.map(|context| context.convert(&mut tensors)),
        mask: match model.detail.as_str() {
            "patches" => MaskRule::Patches,
            "context" => MaskRule::PatchesInContext,
            "pixels" => MaskRule::AlongEdges,
            "discs" => MaskRule::Discs,
            other => return Err(error!("\"{other}\" is no detail")),
        },
        display,
        novelty,
        framing: None,
        channels: None,
        exposure: None,
        pixels: None,
    };
    Ok(SavedModel { settings, tensors })
}

/// With what `auto` stood for. In a saved spec, a family without a version is at its first.
fn resolved_features(recipe: &Recipe) -> &str {
    match (recipe.features.as_str(), recipe.patch) {
        ("auto", Some(_)) => "scene@1",
        ("auto", None) => "material@1",
        (named, _) => named,
    }
}

impl Matrix {
    fn put(self, name: &str, tensors: &mut Tensors) {
        tensors.put_floats(name, &self.shape, self.values);
    }

    fn put_all(matrices: Vec<Self>, group: &str, tensors: &mut Tensors) {
        for (index, matrix) in matrices.into_iter().enumerate() {
            matrix.put(&format!("{group}.{index}"), tensors);
        }
    }
}

impl Lens {
    fn convert(self, tensors: &mut Tensors) -> format::Transform {
        if let Some(columns) = self.columns {
            tensors.put_indices("transform.columns", columns);
        }
        if let Some(scaler) = self.scaler {
            tensors.put_vector("transform.centre", &scaler.centre);
            tensors.put_vector("transform.gain", &scaler.gain);
        }
        format::Transform { baselines: None, rest: self.rest }
    }
}

impl Som {
    fn convert(self, own: &mut Parameters) {
        own.set("width", self.width);
        own.set("height", self.height);
        own.set("topology", self.topology);
        own.set("distance", self.distance);
        self.codebook.put("codebook", &mut own.tensors);
    }
}

impl Classifier {
    fn convert(self, tensors: &mut Tensors) -> format::Classifier {
        let mut own = Parameters::default();
        let method = match self.rule {
            Rule::Constant => None,
            Rule::Knn { distance, k, rows, labels } => {
                own.set("distance", distance);
                own.set("k", k);
                rows.put("rows", &mut own.tensors);
                own.tensors.put_indices("labels", labels);
                Some("knn")
            }
            Rule::Som { som, shares } => {
                som.convert(&mut own);
                shares.put("shares", &mut own.tensors);
                Some("som")
            }
            Rule::Svm(svm) => {
                svm.convert(&mut own);
                Some("svm")
            }
            Rule::Network { input, layers } => {
                let method = if layers.len() == 1 { "logistic" } else { "network" };
                own.tensors.put_vector("centre", &input.centre);
                own.tensors.put_vector("gain", &input.gain);
                Matrix::put_all(layers, "layers", &mut own.tensors);
                Some(method)
            }
            Rule::Discriminant(discriminant) => {
                discriminant.convert(&mut own.tensors);
                Some("lda")
            }
        };
        tensors.put_group("classifier", own.tensors);
        format::Classifier { method: method.map(String::from), rooted: self.rooted, settings: own.settings }
    }
}

impl Svm {
    fn convert(self, own: &mut Parameters) {
        let is_pairwise = self.contests.iter().any(|contest| contest.negative.is_some());
        let slopes: Vec<f32> = self.sigmoids.iter().map(|sigmoid| sigmoid.slope).collect();
        let offsets: Vec<f32> = self.sigmoids.iter().map(|sigmoid| sigmoid.offset).collect();
        own.set("distance", self.distance);
        own.set("coding", if is_pairwise { "one-against-one" } else { "one-against-all" });
        own.set("decoding", self.decoding);
        own.tensors.put_scalar("rate", self.rate);
        self.support.put("support", &mut own.tensors);
        Matrix::put_all(self.weights, "weights", &mut own.tensors);
        own.tensors.put_vector("biases", &self.biases);
        own.tensors.put_vector("slopes", &slopes);
        own.tensors.put_vector("offsets", &offsets);
        own.tensors.put_scalar("sharpness", self.sharpness);
    }
}

impl Discriminant {
    fn convert(self, tensors: &mut Tensors) {
        self.support.put("support", tensors);
        tensors.put_scalar("rate", self.rate);
        self.weights.put("weights", tensors);
        tensors.put_vector("bias", &self.bias);
        self.centres.put("centres", tensors);
        tensors.put_scalar("sharpness", self.sharpness);
        tensors.put_vector("spacing", &self.spacing);
    }
}

impl CrfContext {
    fn convert(self, tensors: &mut Tensors) -> format::Crf {
        tensors.put_floats("crf.gains", &[2, self.gains[0].len()], self.gains.concat());
        tensors.put_floats("crf.steps", &[2, 5], self.steps.concat());
        tensors.put_vector("crf.weights", &self.weights);
        format::Crf { directed: self.directed }
    }
}

impl Watch {
    fn convert(self, tensors: &mut Tensors) -> (format::Display, format::Novelty) {
        // Novelty was measured by the symmetric form of the map's distance.
        let distance = if self.som.distance == "loglik" { "chi2".into() } else { self.som.distance.clone() };
        self.prototypes.put("novelty.prototypes", tensors);
        tensors.put_scalar("novelty.distance_limit", self.distance_limit);
        if let Some(limit) = self.own_limit {
            tensors.put_scalar("novelty.classifier_limit", limit);
        }
        let mut display = Parameters::default();
        self.som.convert(&mut display);
        display.tensors.put_indices("node_classes", self.node_classes);
        let transform = self.lens.convert(&mut display.tensors);
        tensors.put_group("display", display.tensors);
        (format::Display { transform, som: display.settings }, format::Novelty { distance })
    }
}
