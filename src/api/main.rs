//! The JavaScript module: the engine's calls on typed arrays. `types.d.ts` documents them.

mod measuring;

use itertools::Itertools;
use js_sys::{Float32Array, Object, Reflect, Uint8Array, Uint8ClampedArray, Uint16Array, Uint32Array};
use serde::{Deserialize, de::DeserializeOwned};
use std::rc::Rc;
use textonic::classify::{self, Examples};
use textonic::features::{Channels, FeatureConfig, FeatureSpec, pretrained};
use textonic::imaging::{Band, Header, Picture, Plane, Samples};
use textonic::labels::Unit;
use textonic::learn::monitor::{self, Capture};
use textonic::maps::{Isomap, IsomapOptions, Neighbourhood, Som, SomOptions};
use textonic::math::{self, Distance, Matrix};
use textonic::model::{self, Answer, Probabilities, Wanted};
use textonic::{Context, ensure, error};
use wasm_bindgen::prelude::*;

type Result<T> = std::result::Result<T, JsError>;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("types.d.ts");

fn main() {}

fn object<const N: usize>(fields: [(&str, JsValue); N]) -> JsValue {
    let entries = fields.map(|(name, value)| js_sys::Array::of2(&name.into(), &value));
    Object::from_entries(&entries.iter().collect::<js_sys::Array>()).unwrap_throw().into()
}

fn floats(values: &Matrix) -> JsValue {
    Float32Array::from(values.as_slice().expect("row-major")).into()
}

/// Goes through JSON, which unlike a direct read also reports a misspelt option.
fn options<T: DeserializeOwned>(given: Option<Object>) -> Result<T> {
    let given = given.unwrap_or_default();
    // JSON would turn these into null, which means the default.
    let is_sane = |value: JsValue| value.as_f64().is_none_or(f64::is_finite);
    ensure!(Object::values(&given).into_iter().all(is_sane), "options: a number is NaN or infinite");
    let text = js_sys::JSON::stringify(&given).ok().and_then(|text| text.as_string());
    let text = text.ok_or_else(|| error!("options: give plain numbers and strings"))?;
    Ok(serde_json::from_str(&text).and_then(serde_json::from_value).about("options")?)
}

fn whole_number(image: &JsValue, name: &str) -> Result<usize> {
    let value = Reflect::get(image, &name.into()).unwrap_or_default().as_f64().filter(|side| side.fract() == 0.0);
    Ok(value.ok_or_else(|| error!("the image needs a whole-number {name}"))? as usize)
}

fn picture(image: &JsValue) -> Result<Picture> {
    let field = |name: &str| Reflect::get(image, &name.into()).unwrap_or_default();
    let width = whole_number(image, "width")?;
    let height = whole_number(image, "height")?;
    let data = field("data");
    let samples = (data.dyn_ref().map(|data: &Uint8Array| Samples::U8(data.to_vec())))
        .or_else(|| data.dyn_ref().map(|data: &Uint8ClampedArray| Samples::U8(data.to_vec())))
        .or_else(|| data.dyn_ref().map(|data: &Uint16Array| Samples::U16(data.to_vec())))
        .or_else(|| data.dyn_ref().map(|data: &Float32Array| Samples::F32(data.to_vec())))
        .or_else(|| js_sys::ArrayBuffer::is_view(&data).then(|| Samples::F32(Float32Array::new(&data).to_vec())));
    let samples = samples.ok_or_else(|| error!("the image's data must be a typed array"))?;
    if field("bands").is_undefined() {
        return Ok(Picture::new(width, height, samples)?);
    }
    Ok(Picture::of_bands(width, height, whole_number(image, "bands")?, samples)?)
}

fn rows(values: Vec<f32>, dims: usize) -> Result<Matrix> {
    ensure!(dims > 0 && values.len().is_multiple_of(dims), "{} values are not whole rows of {dims}", values.len());
    Ok(math::matrix(values, dims))
}

/// `loadNetwork` in `www/load-network.js` calls it.
#[wasm_bindgen(js_name = installNetwork, skip_typescript)]
pub fn install_network(weights: &Object) -> Result<()> {
    Ok(pretrained::install(&Uint8Array::new(weights).to_vec())?)
}

fn check_network(config: &FeatureConfig) -> Result<()> {
    ensure!(pretrained::is_installed() || !config.uses_network(), "this needs the network: await loadNetwork() first");
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FeatureOptions {
    features: FeatureSpec,
    patch: Option<usize>,
}

#[wasm_bindgen(skip_typescript)]
pub fn features(image: &JsValue, given: Option<Object>) -> Result<JsValue> {
    let FeatureOptions { features, patch } = options(given)?;
    let picture = picture(image)?;
    let bands = vec![Band::default(); picture.bands.len()];
    let channels = Channels::proposed(&[&Header { bands, ..Header::default() }]);
    let config = FeatureConfig { features, unit: Unit::of_patch_side(patch), channels, ..FeatureConfig::default() };
    config.check()?;
    check_network(&config)?;
    let grid = config.layout(picture.width, picture.height).grid;
    let values = config.features_of(&picture)?;
    Ok(object([
        ("rows", grid.rows().into()),
        ("cols", grid.cols().into()),
        ("dims", values.ncols().into()),
        ("values", floats(&values)),
    ]))
}

#[wasm_bindgen(skip_typescript)]
pub fn som(values: Vec<f32>, dims: usize, given: Option<Object>) -> Result<JsValue> {
    let samples = rows(values, dims)?;
    let som = Som::fit(samples.view(), &options::<SomOptions>(given)?)?;
    let nodes: Vec<u32> = som.assign(samples.view()).iter().map(|winner| winner.index).collect();
    Ok(object([("codebook", floats(&som.codebook)), ("nodes", Uint32Array::from(&nodes[..]).into())]))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GraphOptions {
    neighbours: Option<usize>,
    epsilon: Option<f32>,
    distance: Distance,
}

#[wasm_bindgen(skip_typescript)]
pub fn isomap(values: Vec<f32>, dims: usize, given: Option<Object>) -> Result<JsValue> {
    let GraphOptions { neighbours, epsilon, distance } = options(given)?;
    let usual = IsomapOptions::default();
    ensure!(neighbours.is_none() || epsilon.is_none(), "give neighbours or epsilon, not both");
    let neighbourhood =
        neighbours.map(Neighbourhood::Nearest).or(epsilon.map(Neighbourhood::Within)).unwrap_or(usual.neighbourhood);
    let map = Isomap::fit(rows(values, dims)?.view(), &IsomapOptions { neighbourhood, distance, ..usual })?;
    Ok(object([
        ("points", Float32Array::from(map.points.as_flattened()).into()),
        ("components", map.components.len().into()),
        ("residualVariance", map.residual_variance.into()),
    ]))
}

#[wasm_bindgen(skip_typescript)]
pub struct Classifier {
    classifier: classify::Classifier,
    /// The caller's label for each class.
    labels: Vec<u32>,
    dims: usize,
    distance: Distance,
}

#[wasm_bindgen(skip_typescript)]
pub fn fit(values: Vec<f32>, dims: usize, given_labels: &JsValue, given: Option<Object>) -> Result<Classifier> {
    let samples = rows(values, dims)?;
    let numbers = js_sys::Float64Array::new(given_labels).to_vec();
    ensure!(numbers.len() == samples.nrows(), "there are {} labels for {} rows", numbers.len(), samples.nrows());
    ensure!(numbers.iter().all(|&label| f64::from(label as u32) == label), "labels must be whole numbers from 0 up");
    let labels: Vec<u32> = numbers.iter().map(|&label| label as u32).unique().sorted().collect();
    ensure!(
        labels.len() <= classify::MAX_CLASSES,
        "there are more than the limit of {} classes",
        classify::MAX_CLASSES
    );
    let indices = numbers.iter().map(|&label| labels.partition_point(|&known| known < label as u32) as u16).collect();
    let options: classify::Options = options(given)?;
    let classifier = classify::Classifier::fit(&Examples::new(samples, indices), &options)?;
    Ok(Classifier { classifier, labels, dims, distance: options.distance.unwrap_or_default() })
}

#[wasm_bindgen]
impl Classifier {
    #[wasm_bindgen(skip_typescript)]
    pub fn predict(&self, values: Vec<f32>) -> Result<JsValue> {
        let samples = rows(values, self.dims)?;
        self.distance.check(samples.view())?;
        let shares = self.classifier.predict_proba(samples.view());
        let best = math::rows(&shares).map(|row| (row, math::argmax(row)));
        let (labels, confidence): (Vec<u32>, Vec<f32>) =
            best.map(|(row, class)| (self.labels[class], row[class])).unzip();
        Ok(object([
            ("labels", Uint32Array::from(&labels[..]).into()),
            ("confidence", Float32Array::from(&confidence[..]).into()),
            ("probabilities", floats(&shares)),
        ]))
    }
}

fn flaws(inspection: &model::Inspection, model: &model::Model) -> JsValue {
    let entry = |flaw: &model::Flaw| {
        object([
            ("x", flaw.rect.x.into()),
            ("y", flaw.rect.y.into()),
            ("width", flaw.rect.width.into()),
            ("height", flaw.rect.height.into()),
            ("pixels", (flaw.pixels as f64).into()),
            ("score", flaw.score.into()),
            ("kind", flaw.kind.map(|kind| &model.classes[kind].name).into()),
        ])
    };
    inspection.flaws.iter().map(entry).collect::<js_sys::Array>().into()
}

#[wasm_bindgen(skip_typescript)]
pub struct Model(Rc<model::Model>);

#[wasm_bindgen]
impl Model {
    #[wasm_bindgen(skip_typescript)]
    pub fn load(bytes: &Object) -> Result<Model> {
        Ok(Self(model::Model::from_bytes(&Uint8Array::new(bytes).to_vec())?.into()))
    }

    #[wasm_bindgen(getter, skip_typescript)]
    pub fn classes(&self) -> js_sys::Array {
        let entry = |class: &textonic::labels::Class| {
            object([("id", class.id.into()), ("name", (&class.name).into()), ("colour", class.hex().into())])
        };
        self.0.classes.iter().map(entry).collect()
    }

    #[wasm_bindgen(getter, js_name = usesNetwork, skip_typescript)]
    pub fn uses_network(&self) -> bool {
        self.0.config.uses_network()
    }

    #[wasm_bindgen(getter, skip_typescript)]
    pub fn region(&self) -> Option<js_sys::Array> {
        self.0.framing().region.map(|region| region.into_iter().map(JsValue::from).collect())
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn monitor(&self, given: Option<Object>) -> Result<Monitor> {
        let MonitorOptions { smoothing } = options(given)?;
        let smoothing_seconds = smoothing.unwrap_or(monitor::SMOOTHING_SECONDS);
        ensure!(smoothing_seconds >= 0.0, "smoothing must be a number of seconds from 0 up");
        let mut monitor = monitor::Monitor::default();
        monitor.restart(f64::MIN);
        Ok(Monitor { model: self.0.clone(), monitor, smoothing_seconds })
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn probabilities(&self, image: &JsValue) -> Result<js_sys::Array> {
        let config = &self.0.config;
        ensure!(config.unit.is_patch() && !config.finds_defects, "this model draws no masks of classes; use classify");
        check_network(config)?;
        let planes = self.0.report_with(&picture(image)?, Wanted::MaskAndProbabilities)?.probabilities.0;
        let floats = |plane: Plane<u16>| plane.map(|value| f32::from(value) / f32::from(Probabilities::CERTAIN)).data;
        Ok(planes.into_iter().map(|plane| Float32Array::from(&floats(plane)[..])).collect())
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn outlines(&self, segmentation: &JsValue, given: Option<Object>) -> Result<String> {
        measuring::geojson(segmentation, given, &self.0.mask_classes())
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn classify(&self, image: &JsValue) -> Result<JsValue> {
        check_network(&self.0.config)?;
        let report = self.0.report(&picture(image)?)?;
        let answer = match report.answer {
            Answer::Class(verdict) => object([
                ("label", (&self.0.classes[verdict.class].name).into()),
                ("confidence", verdict.confidence.into()),
                ("unknown", verdict.unknown.into()),
                ("probabilities", Float32Array::from(&verdict.probabilities[..]).into()),
            ]),
            Answer::Mask(mask) => object([
                ("mask", Uint8Array::from(&mask.data[..]).into()),
                ("width", mask.width.into()),
                ("height", mask.height.into()),
            ]),
            Answer::Inspection(inspection) => object([
                ("label", inspection.label().into()),
                ("score", inspection.score.into()),
                ("flaws", flaws(&inspection, &self.0)),
                ("scores", Float32Array::from(&inspection.pixel_scores().data[..]).into()),
                ("mask", Uint8Array::from(&inspection.mask().data[..]).into()),
                ("width", inspection.grid.layout.width.into()),
                ("height", inspection.grid.layout.height.into()),
            ]),
        };
        if let Some(warning) = report.warning {
            Reflect::set(&answer, &"warning".into(), &warning.into()).unwrap_throw();
        }
        Ok(answer)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MonitorOptions {
    smoothing: Option<f32>,
}

#[wasm_bindgen(skip_typescript)]
pub struct Monitor {
    model: Rc<model::Model>,
    monitor: monitor::Monitor,
    smoothing_seconds: f32,
}

#[wasm_bindgen]
impl Monitor {
    #[wasm_bindgen(skip_typescript)]
    pub fn observe(&mut self, frame: &JsValue, time: f64) -> Result<JsValue> {
        ensure!(time.is_finite(), "give the frame's time in milliseconds");
        check_network(&self.model.config)?;
        let smoothing_seconds = self.smoothing_seconds;
        let capture = Capture { time, model: 0, smoothing_seconds, is_still: false, is_teaching: false };
        let frame = self.model.framing().apply(picture(frame)?);
        let (observation, _) = self.monitor.plan(capture).classify(&self.model, &frame)?;
        let inspection = observation.inspection.clone();
        let update = self.monitor.observe(capture, observation, time);
        let update = update.ok_or_else(|| error!("a frame's time must be later than that of the frame before"))?;
        if let Some(inspection) = inspection {
            return Ok(object([
                ("label", update.reading.name_of_part(&inspection, &self.model.classes).into()),
                ("unknown", update.reading.is_unknown().into()),
                ("alarm", update.raises_alarm.into()),
                ("shares", Float32Array::new_with_length(0).into()),
                ("score", inspection.score.into()),
                ("flaws", flaws(&inspection, &self.model)),
            ]));
        }
        Ok(object([
            ("label", update.reading.name(&self.model.classes).into()),
            ("unknown", update.reading.is_unknown().into()),
            ("alarm", update.raises_alarm.into()),
            ("shares", Float32Array::from(self.monitor.shares()).into()),
        ]))
    }
}
