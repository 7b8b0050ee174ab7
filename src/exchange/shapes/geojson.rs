//! GeoJSON, as GIS programs and QuPath write it.

use super::Shape;
use crate::exchange::legend::{Legend, NamedValue};
use crate::exchange::outlines::WGS_84;
use crate::exchange::vocabulary::Split;
use crate::imaging::{Affine, Header};
use crate::labels::{Class, MAX_MASK_CLASSES};
use crate::{Context, Result, ensure, error};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};

/// The properties that may name a class, the likeliest first.
const CLASS_KEYS: [&str; 11] = [
    "classification",
    "classname",
    "class",
    "label",
    "category",
    "landcover",
    "lulc",
    "cover",
    "classid",
    "type",
    "name",
];
const SPLIT_KEYS: [&str; 3] = ["split", "set", "subset"];
/// Text that programs add by themselves.
const OTHER_KEYS: [&str; 7] = ["id", "fid", "uuid", "objecttype", "fill", "stroke", "colour"];
/// In pixels. As in labelme, lines and points mark the pixels that they touch.
const LINE_RADIUS: f32 = 1.0;

/// A position may have a height as well.
type Line = Vec<Vec<f64>>;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry {
    Point(Vec<f64>),
    MultiPoint(Line),
    LineString(Line),
    MultiLineString(Vec<Line>),
    Polygon(Vec<Line>),
    MultiPolygon(Vec<Vec<Line>>),
}

#[derive(Deserialize)]
struct RawFeature {
    geometry: Option<Geometry>,
    properties: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Collection {
    features: Option<Vec<RawFeature>>,
    #[serde(default)]
    crs: Value,
}

#[derive(Debug)]
pub struct Feature {
    /// `None` if the file names no classes at all.
    pub class: Option<String>,
    pub split: Option<Split>,
    geometry: Geometry,
    /// The least and the greatest coordinates.
    bounds: [[f64; 2]; 2],
}

/// Shapes that name no image, and label only what they cover.
#[derive(Debug)]
pub struct VectorLayer {
    /// From the largest to the smallest, as a small one usually lies on a large one.
    pub features: Vec<Feature>,
    pub legend: Legend,
    /// The EPSG code that it states.
    system: Option<u16>,
}

fn plain_key(key: &str) -> String {
    key.to_ascii_lowercase().replace(['_', ' '], "")
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => number.as_f64().map(|number| number.to_string()),
        Value::Object(fields) => text_of(fields.get("name")?),
        _ => None,
    }
}

impl RawFeature {
    fn get(&self, key: &str) -> Option<&Value> {
        self.properties.as_ref()?.get(key)
    }

    fn colour(&self) -> Option<[u8; 3]> {
        let of_qupath = self.get("classification").and_then(|own| Deserialize::deserialize(&own["color"]).ok());
        of_qupath.or_else(|| Class::parse_colour(self.get("colour")?.as_str()?))
    }
}

/// The property that names the classes: one of the usual, or else the only one with text.
fn class_key<'a>(features: &[RawFeature], keys: &[&'a String]) -> Result<Option<&'a String>> {
    let usual = CLASS_KEYS.iter().find_map(|wanted| keys.iter().find(|key| plain_key(key) == *wanted));
    let is_open = |key: &&&String| {
        let is_known = SPLIT_KEYS.iter().chain(&OTHER_KEYS).contains(&plain_key(key).as_str());
        !is_known && features.iter().any(|feature| feature.get(key).is_some_and(Value::is_string))
    };
    let texts = keys.iter().filter(is_open).copied().collect_vec();
    ensure!(
        usual.is_some() || texts.len() <= 1,
        "any of its properties {} could name the classes; call the one that does \"class\"",
        texts.iter().join(", ")
    );
    Ok(usual.or(texts.first()).copied())
}

impl VectorLayer {
    /// A collection of features, a list of them, or a single one.
    pub fn parse(text: &str) -> Result<Self> {
        const WRONG: &str = "it is not as GeoJSON prescribes";
        let collection = if text.trim_start().starts_with('[') {
            Collection { features: serde_json::from_str(text).about(WRONG)?, crs: Value::Null }
        } else {
            serde_json::from_str(text).about(WRONG)?
        };
        let raw =
            collection.features.map_or_else(|| serde_json::from_str(text).map(|own| vec![own]), Ok).about(WRONG)?;
        let properties = raw.iter().flat_map(|feature| feature.properties.iter().flatten());
        let keys = properties.filter(|(_, value)| text_of(value).is_some()).map(|(key, _)| key).unique().collect_vec();
        let class_key = class_key(&raw, &keys)?.cloned();
        let split_key = keys.into_iter().find(|key| SPLIT_KEYS.contains(&plain_key(key).as_str())).cloned();

        let mut features = Vec::new();
        let mut legend = Legend::default();
        for feature in raw {
            let text = |key: &Option<String>| text_of(feature.get(key.as_ref()?)?);
            let class = text(&class_key);
            let split = text(&split_key).and_then(|name| Split::of(&name));
            let is_new = |name: &&String| legend.values.iter().all(|known| known.name != **name);
            let new_class = class.as_ref().filter(|_| legend.values.len() < MAX_MASK_CLASSES).filter(is_new);
            if let Some((name, colour)) = new_class.cloned().zip(feature.colour()) {
                legend.values.push(NamedValue { id: legend.values.len() as u16 + 1, name, colour: Some(colour) });
            }
            if let Some(geometry) = feature.geometry.filter(|_| class.is_some() || class_key.is_none()) {
                features.extend(geometry.bounds()?.map(|bounds| Feature { class, split, geometry, bounds }));
            }
        }
        ensure!(!features.is_empty(), "it has no shapes");
        let extent =
            |feature: &Feature| (0..2).map(|axis| feature.bounds[1][axis] - feature.bounds[0][axis]).product::<f64>();
        features.sort_by(|a, b| extent(b).total_cmp(&extent(a)));
        let system =
            collection.crs["properties"]["name"].as_str().and_then(|name| match name.rsplit([':', '/']).next()? {
                "CRS84" => Some(WGS_84),
                code => code.parse().ok(),
            });
        Ok(Self { features, legend, system })
    }

    /// How its coordinates lie on that image: as the map's, or without a georeference as pixels.
    pub fn placing(&self, image: &Header) -> Result<Affine> {
        let may_be_degrees =
            |feature: &Feature| feature.bounds.iter().all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0);
        let Some((map, affine)) = image.georeference.as_ref().and_then(|map| Some((map, map.affine()?))) else {
            ensure!(self.system.is_none(), "it has map coordinates, but the image has no georeference");
            return Ok(Affine::IDENTITY);
        };
        let theirs = map.epsg().map_or("another coordinate system".into(), |code| format!("EPSG:{code}"));
        let advice = format!("but the image is in {theirs}; save it in the image's system");
        if let Some(own) = self.system.filter(|&own| map.epsg().is_some_and(|code| code != own)) {
            return Err(error!("it is in EPSG:{own}, {advice}"));
        }
        let touches = self.features.iter().any(|feature| feature.touches(affine, image));
        ensure!(
            touches || map.is_geographic() || !self.features.iter().all(may_be_degrees),
            "it is in degrees, {advice}"
        );
        Ok(affine)
    }
}

impl Geometry {
    fn positions(&self) -> Box<dyn Iterator<Item = &Vec<f64>> + '_> {
        match self {
            Self::Point(point) => Box::new([point].into_iter()),
            Self::MultiPoint(line) | Self::LineString(line) => Box::new(line.iter()),
            Self::MultiLineString(lines) | Self::Polygon(lines) => Box::new(lines.iter().flatten()),
            Self::MultiPolygon(polygons) => Box::new(polygons.iter().flatten().flatten()),
        }
    }

    /// `None` if it is empty.
    fn bounds(&self) -> Result<Option<[[f64; 2]; 2]>> {
        ensure!(self.positions().all(|position| position.len() >= 2), "a position lacks a coordinate");
        let [across, down] = [0, 1].map(|axis| self.positions().map(|own| own[axis]).minmax().into_option());
        Ok(across.zip(down).map(|((left, right), (low, high))| [[left, low], [right, high]]))
    }
}

impl Feature {
    /// Whether the rectangle around it meets the image.
    pub fn touches(&self, affine: Affine, image: &Header) -> bool {
        let [[left, low], [right, high]] = self.bounds;
        let corners = [[left, low], [left, high], [right, low], [right, high]].map(|corner| affine.to_pixels(corner));
        let meets = |axis: usize, len: usize| {
            corners.iter().any(|corner| corner[axis] > 0.0) && corners.iter().any(|corner| corner[axis] < len as f64)
        };
        meets(0, image.width) && meets(1, image.height)
    }

    /// In the image's pixels.
    pub fn shapes(&self, affine: Affine) -> Vec<Shape> {
        let point = |position: &Vec<f64>| affine.to_pixels([position[0], position[1]]).map(|along| along as f32);
        let line = |line: &Line| line.iter().map(point).collect_vec();
        let stroke = |points| Shape::Stroke { points, radius: LINE_RADIUS };
        let polygon = |rings: &Vec<Line>| Shape::Polygon(rings.iter().map(line).collect());
        match &self.geometry {
            Geometry::Point(position) => vec![stroke(vec![point(position)])],
            Geometry::MultiPoint(positions) => positions.iter().map(|own| stroke(vec![point(own)])).collect(),
            Geometry::LineString(own) => vec![stroke(line(own))],
            Geometry::MultiLineString(lines) => lines.iter().map(line).map(stroke).collect(),
            Geometry::Polygon(rings) => vec![polygon(rings)],
            Geometry::MultiPolygon(polygons) => polygons.iter().map(polygon).collect(),
        }
    }
}
