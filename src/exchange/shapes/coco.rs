//! COCO's polygons and run lengths.

use super::{Outlines, Shape, ShapeFile};
use crate::exchange::coco::DESCRIPTION;
use crate::exchange::legend::{Legend, NamedValue};
use crate::{Context, Result, error};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

/// Ids are numbers, or in some tools text.
#[derive(Deserialize)]
struct File {
    #[serde(default)]
    info: Value,
    images: Vec<Image>,
    categories: Vec<Category>,
    annotations: Vec<Annotation>,
}

#[derive(Deserialize)]
struct Image {
    id: Value,
    file_name: String,
    width: Option<usize>,
    height: Option<usize>,
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: String,
    #[serde(default)]
    color: Value,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: Value,
    category_id: Value,
    area: Option<f64>,
    /// Left, top, width and height.
    #[serde(default)]
    bbox: Value,
    segmentation: Option<Segmentation>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Segmentation {
    Polygons(Vec<Vec<f32>>),
    Runs { counts: Vec<usize> },
    PackedRuns { counts: String },
}

/// `None` for a file of bounding boxes alone.
pub fn parse(text: &str) -> Result<Option<ShapeFile>> {
    let mut file: File = serde_json::from_str(text).about("it is not as COCO prescribes")?;
    let names: HashMap<&Value, &String> = file.categories.iter().map(|own| (&own.id, &own.name)).collect();
    let mut shapes: HashMap<&Value, Vec<(String, Shape)>> = HashMap::new();
    // The format has no order, and a small object usually lies on a large one.
    file.annotations.sort_by(|a, b| b.area.unwrap_or(0.0).total_cmp(&a.area.unwrap_or(0.0)));
    for Annotation { image_id, category_id, segmentation, bbox, .. } in &file.annotations {
        let name = names.get(category_id).ok_or_else(|| error!("the category {category_id} is not listed"))?;
        let own = segmentation.as_ref().map(Segmentation::shapes).transpose()?.unwrap_or_default();
        let of_image = shapes.entry(image_id).or_default();
        // What is in a box without an outline is not known, but it is no background.
        if let Some([left, top, width, height]) = <[f32; 4]>::deserialize(bbox).ok().filter(|_| own.is_empty()) {
            of_image.insert(0, (String::new(), Shape::rectangle([left, top], [left + width, top + height])));
        }
        of_image.extend(own.into_iter().map(|shape| (name.to_string(), shape)));
    }
    if shapes.values().flatten().all(|(name, _)| name.is_empty()) {
        return Ok(None);
    }
    let outlines = |image: &Image| Outlines {
        image: image.file_name.replace('\\', "/"),
        size: image.width.zip(image.height),
        shapes: shapes.remove(&image.id).unwrap_or_default(),
    };
    let value = |category: &Category| {
        let id = u16::deserialize(&category.id).ok()?;
        Some(NamedValue { id, name: category.name.clone(), colour: Deserialize::deserialize(&category.color).ok() })
    };
    let values = file.categories.iter().filter_map(value).collect();
    let legend = Legend { values, is_own: file.info["description"] == DESCRIPTION, is_unnumbered: false };
    Ok(Some(ShapeFile { images: file.images.iter().map(outlines).collect(), legend }))
}

impl Segmentation {
    fn shapes(&self) -> Result<Vec<Shape>> {
        Ok(match self {
            Self::Polygons(all) => all.iter().map(|own| Shape::Polygon(vec![own.as_chunks().0.to_vec()])).collect(),
            Self::Runs { counts } => vec![runs(counts)],
            Self::PackedRuns { counts } => vec![runs(&unpacked(counts).ok_or_else(|| error!("a run is damaged"))?)],
        })
    }
}

/// The counts alternate between outside and inside.
fn runs(counts: &[usize]) -> Shape {
    let mut end = 0_usize;
    let run = |(&outside, &inside): (&usize, &usize)| {
        let start = end.saturating_add(outside);
        end = start.saturating_add(inside);
        [start, inside]
    };
    Shape::Runs { runs: counts.iter().tuples().map(run).collect(), go_down: true }
}

/// Each character from `0` on holds five bits of a signed number, the lowest first, and a sixth if more follow. From
/// the fourth on, a number is the difference from the count two before.
fn unpacked(text: &str) -> Option<Vec<usize>> {
    const MORE: u8 = 0x20;
    let digits: Vec<u8> = text.bytes().map(|byte| byte.checked_sub(b'0')).collect::<Option<_>>()?;
    let mut counts: Vec<usize> = Vec::new();
    for number in digits.split_inclusive(|digit| digit & MORE == 0) {
        let spare_bits = 64_usize.checked_sub(5 * number.len())?;
        let bits = number.iter().rev().fold(0_i64, |bits, digit| bits << 5 | i64::from(digit & (MORE - 1)));
        let before = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
        counts.push(before.checked_add_signed((bits << spare_bits >> spare_bits).try_into().ok()?)?);
    }
    Some(counts)
}
