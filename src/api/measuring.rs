//! The objects of a mask, as columns of numbers and as outlines.

use super::{Result, object, options, whole_number};
use js_sys::{Float32Array, Object, Reflect, Uint8Array, Uint32Array};
use serde::Deserialize;
use strum::VariantArray;
use textonic::exchange::outlines;
use textonic::imaging::Mask;
use textonic::imaging::mask::{self, UNLABELLED};
use textonic::labels::Class;
use textonic::measure::{Calibration, Geometry, Measurement, ObjectSettings, Quantity};
use textonic::{ensure, error};
use wasm_bindgen::prelude::*;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ObjectOptions {
    classes: Option<Vec<u16>>,
    thin: Vec<u16>,
    min_size: u32,
    fill_holes: bool,
    split: bool,
    skip_edge: bool,
    pixel_size: Option<f64>,
}

struct Measured {
    ids: Vec<u8>,
    geometry: Geometry,
    measurement: Measurement,
}

fn mask_of(segmentation: &JsValue) -> Result<Mask> {
    let width = whole_number(segmentation, "width")?;
    let height = whole_number(segmentation, "height")?;
    let ids = Reflect::get(segmentation, &"mask".into()).unwrap_or_default();
    let data = ids.dyn_ref().map(Uint8Array::to_vec).ok_or_else(|| error!("the mask must be a Uint8Array"))?;
    let len = data.len();
    ensure!(len > 0 && width.checked_mul(height) == Some(len), "{len} values are no mask of {width}x{height}");
    Ok(Mask { width, height, data })
}

fn measure(segmentation: &JsValue, given: Option<Object>) -> Result<Measured> {
    let given: ObjectOptions = options(given)?;
    let mask = mask_of(segmentation)?;
    let typed = |side| Calibration::typed(side).ok_or_else(|| error!("pixelSize must be above zero"));
    let calibration = given.pixel_size.map(typed).transpose()?;
    let geometry = Geometry { calibration, ..Geometry::in_pixels(mask.width, mask.height) };
    let settings = ObjectSettings {
        classes: given.classes,
        thin: given.thin,
        min_pixels: given.min_size,
        fills_holes: given.fill_holes,
        splits_touching: given.split,
        skips_edge: given.skip_edge,
    };
    let areas = mask::areas(&mask);
    let ids: Vec<u8> = (0..UNLABELLED).filter(|&id| areas[usize::from(id)] > 0).collect();
    Ok(Measured { measurement: Measurement::of(&mask, &ids, &geometry, &settings), ids, geometry })
}

#[wasm_bindgen(skip_typescript)]
pub fn objects(segmentation: &JsValue, given: Option<Object>) -> Result<JsValue> {
    let Measured { measurement, geometry, .. } = measure(segmentation, given)?;
    let all = || measurement.objects.iter();
    let table = object([
        ("count", all().len().into()),
        ("unit", geometry.unit().ascii().into()),
        ("class", Uint8Array::from(&Vec::from_iter(all().map(|own| own.class))[..]).into()),
        ("pixels", Uint32Array::from(&Vec::from_iter(all().map(|own| own.pixels))[..]).into()),
        ("touchesEdge", Uint8Array::from(&Vec::from_iter(all().map(|own| u8::from(own.touches_edge)))[..]).into()),
    ]);
    for &quantity in Quantity::VARIANTS {
        let column = Float32Array::from(&Vec::from_iter(all().map(|own| own.get(quantity)))[..]);
        Reflect::set(&table, &<&str>::from(quantity).into(), &column).unwrap_throw();
    }
    Ok(table)
}

/// `known` are a model's classes. Any other id in the mask is named by its number.
pub fn geojson(segmentation: &JsValue, given: Option<Object>, known: &[Class]) -> Result<String> {
    let Measured { ids, geometry, measurement } = measure(segmentation, given)?;
    let mut classes = known.to_vec();
    for id in ids.into_iter().map(u16::from).filter(|&id| known.iter().all(|class| class.id != id)) {
        classes.push(Class::new(id, format!("class {id}"), &classes));
    }
    let mut text = Vec::new();
    outlines::write(&mut text, &measurement, &classes, &geometry)?;
    Ok(String::from_utf8(text)?)
}
