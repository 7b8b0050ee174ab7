//! Objects as GeoJSON: in a map's own coordinates for GIS programs, and otherwise in pixels for QuPath.

use super::measurements::class_of;
use crate::imaging::Affine;
use crate::labels::Class;
use crate::measure::contours::{self, Ring};
use crate::measure::{Geometry, Measurement, Object, Quantity};
use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::json;
use std::io::Write;
use strum::VariantArray;

pub const EXTENSION: &str = "geojson";
/// Longitude and latitude on WGS 84, which a file without a `crs` is in.
pub(super) const WGS_84: u16 = 4326;

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature<'a> {
    geometry: Outline,
    properties: Properties<'a>,
}

type Polygon = Vec<Vec<[Coordinate; 2]>>;

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
enum Outline {
    Polygon(Polygon),
    MultiPolygon(Vec<Polygon>),
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
enum Coordinate {
    Pixel(u32),
    Map(f64),
}

struct Properties<'a> {
    number: usize,
    class: &'a Class,
    object: &'a Object,
    unit: &'a str,
    is_for_qupath: bool,
}

struct Figures<'a>(&'a Object);

impl Figures<'_> {
    fn add_to<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("pixels", &self.0.pixels)?;
        let mut sizes = Quantity::VARIANTS.iter().filter(|own| !matches!(own, Quantity::X | Quantity::Y));
        sizes.try_for_each(|&quantity| map.serialize_entry(<&str>::from(quantity), &self.0.get(quantity)))
    }
}

impl Serialize for Figures<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.add_to(&mut map)?;
        map.end()
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Classification<'a> {
            name: &'a str,
            color: [u8; 3],
        }

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("class", &self.class.name)?;
        map.serialize_entry("object", &self.number)?;
        if self.is_for_qupath {
            map.serialize_entry("objectType", "annotation")?;
            map.serialize_entry(
                "classification",
                &Classification { name: &self.class.name, color: self.class.colour },
            )?;
            map.serialize_entry("measurements", &Figures(self.object))?;
        } else {
            map.serialize_entry("colour", &self.class.hex())?;
            Figures(self.object).add_to(&mut map)?;
        }
        map.serialize_entry("touches_edge", &self.object.touches_edge)?;
        map.serialize_entry("unit", self.unit)?;
        map.end()
    }
}

/// A feature for each object, on a line of its own.
pub fn write(
    mut out: impl Write,
    measurement: &Measurement,
    classes: &[Class],
    geometry: &Geometry,
) -> std::io::Result<()> {
    let map = geometry.georeference.as_deref();
    let affine = map.and_then(|map| map.affine());
    write!(out, r#"{{"type":"FeatureCollection","#)?;
    // Without it, readers take the coordinates for degrees.
    if let Some(code) = affine.and(map).and_then(|map| map.epsg()).filter(|&code| code != WGS_84) {
        let system = json!({ "type": "name", "properties": { "name": format!("urn:ogc:def:crs:EPSG::{code}") } });
        write!(out, r#""crs":{system},"#)?;
    }
    write!(out, r#""features":["#)?;
    let unit = &geometry.unit().ascii();
    for (number, (object, region)) in (1..).zip(measurement.objects.iter().zip(measurement.regions.iter())) {
        let place = |rings: Vec<Ring>| rings.into_iter().map(|ring| placed(ring, affine)).collect();
        let mut polygons: Vec<Polygon> = contours::polygons(region).into_iter().map(place).collect();
        let geometry =
            if polygons.len() == 1 { Outline::Polygon(polygons.remove(0)) } else { Outline::MultiPolygon(polygons) };
        let class = class_of(classes, object);
        let properties = Properties { number, class, object, unit, is_for_qupath: affine.is_none() };
        out.write_all(if number == 1 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &Feature { geometry, properties })?;
    }
    writeln!(out, "\n]}}")
}

/// Closed, and wound as GeoJSON asks: an outer ring anticlockwise, where the second coordinate points up.
fn placed(mut ring: Ring, affine: Option<Affine>) -> Vec<[Coordinate; 2]> {
    ring.push(ring[0]);
    if affine.is_none_or(|affine| affine.determinant() > 0.0) {
        ring.reverse();
    }
    let place = |corner: [u32; 2]| match affine {
        Some(affine) => affine.to_map(corner.map(f64::from)).map(Coordinate::Map),
        None => corner.map(Coordinate::Pixel),
    };
    ring.into_iter().map(place).collect()
}
