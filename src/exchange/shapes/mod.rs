//! Labels that are outlines or run lengths, and not pictures: labelme's JSON, COCO, GeoJSON, and tables of runs.

mod coco;
mod geojson;
mod labelme;
pub mod run_lengths;

pub use geojson::VectorLayer;

use super::legend::Legend;
use crate::imaging::Mask;
use crate::labels::{Label, Layer, polygon_spans};
use crate::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// It covers the pixels whose centres are inside its first ring, and not in the others.
    Polygon(Vec<Vec<[f32; 2]>>),
    /// The pixels within `radius` of the line. A single point makes a disc.
    Stroke { points: Vec<[f32; 2]>, radius: f32 },
    /// The first pixel of each run, counted from zero, and its length.
    Runs { runs: Vec<[usize; 2]>, go_down: bool },
}

/// The shapes of one image, from the lowest to the topmost, each with the name of its class. One without a name is
/// unlabelled.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlines {
    /// The image's path, as the file states it.
    pub image: String,
    /// The width and height that they were drawn for, if the file says.
    pub size: Option<(usize, usize)>,
    pub shapes: Vec<(String, Shape)>,
}

#[derive(Debug, Default)]
pub struct ShapeFile {
    pub images: Vec<Outlines>,
    /// Any numbers and colours that it gives its classes.
    pub legend: Legend,
}

/// The keys that tell the formats apart.
#[derive(Deserialize)]
struct Keys {
    shapes: Option<IgnoredAny>,
    annotations: Option<IgnoredAny>,
    images: Option<IgnoredAny>,
}

/// Whether a file of JSON is GeoJSON, by the start of its text.
pub fn is_geojson(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(1000)];
    ["\"FeatureCollection\"", "\"Feature\""].iter().any(|kind| start.contains(kind))
}

impl ShapeFile {
    /// `None` for JSON of another kind.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if !text.trim_start().starts_with('{') {
            return Ok(None);
        }
        let keys: Keys = serde_json::from_str(text).about("the JSON is damaged")?;
        Ok(match keys {
            Keys { shapes: Some(_), .. } => Some(labelme::parse(text)?),
            Keys { annotations: Some(_), images: Some(_), .. } => coco::parse(text)?,
            _ => None,
        })
    }
}

impl Shape {
    fn rectangle([left, top]: [f32; 2], [right, bottom]: [f32; 2]) -> Self {
        Self::Polygon(vec![vec![[left, top], [right, top], [right, bottom], [left, bottom]]])
    }

    pub fn draw(&self, mask: &mut Mask, id: u8) -> Result<()> {
        match self {
            Self::Polygon(rings) => {
                for (row, columns) in polygon_spans(mask.width, mask.height, rings) {
                    mask.row_mut(row)[columns].fill(id);
                }
            }
            Self::Stroke { points, radius } => {
                let reach = (mask.width + mask.height) as f32;
                let is_near = points.as_flattened().iter().all(|place| place.abs() <= 2.0 * reach);
                ensure!(is_near, "a line or a circle lies far outside the image");
                let stroke = Layer::from_stroke(mask.width, mask.height, points, radius.min(reach), Label::direct(0));
                stroke.rects().for_each(|(rect, _)| mask.fill(rect, id));
            }
            Self::Runs { runs, go_down } => {
                let Mask { width, height, ref mut data } = *mask;
                for &[start, len] in runs {
                    ensure!(start.saturating_add(len) <= data.len(), "a run ends outside the {width}x{height} image");
                    for at in start..start + len {
                        data[if *go_down { at % height * width + at / height } else { at }] = id;
                    }
                }
            }
        }
        Ok(())
    }
}
