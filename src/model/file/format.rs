//! Model format 2, as `docs/formats.md` describes it: a safetensors file with the settings as JSON in its metadata.
//!
//! Every setting is resolved, and none has a default, so a file means the same whatever the engine's defaults become.

use crate::classify::{Tensor, TensorValues, Tensors};
use crate::{Context, Result, error};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The entry of the metadata that holds the [`Settings`].
const SETTINGS_KEY: &str = "model";

pub struct SavedModel {
    pub settings: Settings,
    pub tensors: Tensors,
}

/// An unknown key is refused, since it would be a stage that this release leaves out without a word.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// A feature spec in which every family has its version.
    pub features: String,
    /// The SHA-256 of the pretrained network's published weights. Left out where the features need none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<String>,
    /// With none, each image is one sample.
    pub patch: Option<usize>,
    /// What images are scaled to. With none, they keep their pixels.
    pub long_side: Option<usize>,
    /// Left, top, right and bottom.
    pub crop: [usize; 4],
    /// Black and white.
    pub range: Option<[f32; 2]>,
    pub classes: Vec<Class>,
    pub transform: Transform,
    pub classifier: Classifier,
    pub crf: Option<Crf>,
    pub mask: MaskRule,
    pub display: Option<Display>,
    pub novelty: Option<Novelty>,
    /// Left out where a camera's frames are classified whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub framing: Option<Framing>,
    /// Left out where images are taken as grey or RGB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channels: Option<Channels>,
    /// Of deep training images, in shares of the range: their darkest values, and the brightest of the dimmest and of
    /// the brightest image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposure: Option<[f32; 3]>,
    /// Left out where masks come from the patches alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixels: Option<Pixels>,
    /// Only if it finds defects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detector: Option<Detector>,
}

/// With the tensors `memory`, `scales` and `limit`, and without the network `centre` and `gain`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detector {
    /// What is not the part: 64 lines of 64 marks with `#` for that, or none.
    pub outside: Vec<String>,
}

/// With the tensors of the network `fine`, and perhaps those of `coarse` and the tensor `token_axes`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pixels {
    /// The version of the features of pixels.
    pub filters: u32,
    pub scale: PixelScale,
    pub colours: usize,
    /// The usual mean, and the least spread of an image that is levelled by its own.
    pub levelling: Option<[f32; 2]>,
    pub weight: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PixelScale {
    Shrink(usize),
    LongSide(usize),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Channels {
    /// How many the training images had.
    pub count: usize,
    pub used: Vec<Channel>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    pub index: usize,
    pub name: String,
    pub range: Option<[f32; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framing {
    /// Left, top, right and bottom, as shares of the frame.
    pub region: Option<[f32; 4]>,
    pub zoom: Option<f32>,
    /// Width and height. A still image of this size is framed too.
    pub frame_size: Option<[usize; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub id: u16,
    pub name: String,
    pub colour: [u8; 3],
    /// Left out where it is zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<i8>,
}

/// With the tensors `columns` if it picks any, and `centre` and `gain` if it scales them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transform {
    /// Left out where no column is taken off another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baselines: Option<Vec<[usize; 2]>>,
    pub rest: bool,
}

/// With the tensors that its method names.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classifier {
    /// None where there is one class.
    pub method: Option<String>,
    pub rooted: bool,
    pub settings: BTreeMap<String, String>,
}

/// With the tensors `gains`, `steps` and `weights`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crf {
    pub directed: bool,
}

/// Named by how the mask is drawn, and not by the choice of detail that asks for it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MaskRule {
    Patches,
    PatchesInContext,
    AlongEdges,
    Discs,
}

/// With the tensors `codebook` and `node_classes`, and those of its transform.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Display {
    pub transform: Transform,
    /// `width`, `height`, `topology` and `distance`.
    pub som: BTreeMap<String, String>,
}

/// With the tensors `prototypes` and `distance_limit`, and perhaps `classifier_limit` or `mask_limit`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Novelty {
    pub distance: String,
}

// Tensors are copied as they lie in memory, and safetensors is little-endian.
const _: () = assert!(cfg!(target_endian = "little"));

impl SavedModel {
    pub fn encode(&self) -> Vec<u8> {
        let views = self.tensors.0.iter().map(|(name, tensor)| (name, view(tensor)));
        let settings = serde_json::to_string(&self.settings).expect("settings hold nothing that JSON cannot");
        let metadata = [(SETTINGS_KEY.to_owned(), settings)].into_iter().collect();
        safetensors::serialize(views, Some(metadata)).expect("the settings are far below the limit for a header")
    }

    pub fn decode(body: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(body).about("its tensors")?;
        let settings = header.metadata().as_ref().and_then(|metadata| metadata.get(SETTINGS_KEY));
        let settings = settings.ok_or_else(|| error!("it has no settings"))?;
        let mut tensors = Tensors::default();
        for (name, view) in SafeTensors::deserialize(body).about("its tensors")?.iter() {
            let values = match view.dtype() {
                Dtype::F32 => TensorValues::F32(bytemuck::pod_collect_to_vec(view.data())),
                Dtype::U32 => TensorValues::U32(bytemuck::pod_collect_to_vec(view.data())),
                other => return Err(error!("the tensor {name} is of the type {other}")),
            };
            tensors.0.insert(name.into(), Tensor { shape: view.shape().into(), values });
        }
        Ok(Self { settings: serde_json::from_str(settings).about("its settings")?, tensors })
    }
}

fn view(tensor: &Tensor) -> TensorView<'_> {
    let (dtype, bytes) = match &tensor.values {
        TensorValues::F32(values) => (Dtype::F32, bytemuck::cast_slice(values)),
        TensorValues::U32(values) => (Dtype::U32, bytemuck::cast_slice(values)),
    };
    TensorView::new(dtype, tensor.shape.clone(), bytes).expect("as many values as its shape has room for")
}
