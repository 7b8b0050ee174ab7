//! The size of a GeoTIFF's pixels on the ground.

use super::directory::Directory;
use crate::imaging::PixelSize;
use crate::imaging::pixel_size::MICRONS_PER_METRE;
use itertools::Itertools;
use tiff::tags::Tag;

// The keys, and the values of theirs that matter here.
const MODEL_TYPE: u64 = 1024;
const GEOGRAPHIC: u64 = 2;
const GEOGRAPHIC_SYSTEM: u64 = 2048;
const ANGULAR_UNIT: u64 = 2054;
const DEGREES: [u64; 2] = [9102, 9122];
const PROJECTED_SYSTEM: u64 = 3072;
const WEB_MERCATOR: u64 = 3857;
const LINEAR_UNIT: u64 = 3076;

const METRES_PER_FOOT: f64 = 0.3048;
const METRES_PER_SURVEY_FOOT: f64 = 1200.0 / 3937.0;
/// Of the WGS 84 ellipsoid, in metres.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const SQUARED_ECCENTRICITY: f64 = 0.006_694_38;

/// How the map's coordinates change from one pixel to the next.
struct Placement {
    across: [f64; 2],
    down: [f64; 2],
    /// The northing or latitude of the top left corner.
    top: Option<f64>,
}

impl Placement {
    fn of(directory: &Directory) -> Option<Self> {
        if let [x_across, x_down, _, _, y_across, y_down, _, top, ..] = directory.reals(Tag::ModelTransformationTag)[..]
        {
            return Some(Self { across: [x_across, y_across], down: [x_down, y_down], top: Some(top) });
        }
        let [width, height, ..] = directory.reals(Tag::ModelPixelScaleTag)[..] else { return None };
        let top = match directory.reals(Tag::ModelTiepointTag)[..] {
            [_, row, _, _, y, ..] => Some(y + row * height),
            _ => None,
        };
        Some(Self { across: [width, 0.0], down: [0.0, -height], top })
    }
}

pub fn pixel_size(directory: &Directory) -> Option<PixelSize> {
    let Placement { across, down, top } = Placement::of(directory)?;
    let [width, height] = [Tag::ImageWidth, Tag::ImageLength].map(|tag| directory.number(tag).unwrap_or(0) as f64);
    let middle = top.map(|top| top + (across[1] * width + down[1] * height) / 2.0);
    // After a header, each key has its name, the tag that holds its value if it does not itself, a count and a value.
    let key = |wanted: u64| {
        let mut keys = directory.numbers(Tag::GeoKeyDirectoryTag).tuples().skip(1);
        keys.find_map(|(name, holder, _, value)| (name == wanted && holder == 0).then_some(value))
    };
    // Without a coordinate system, the scale has no unit.
    [MODEL_TYPE, GEOGRAPHIC_SYSTEM, PROJECTED_SYSTEM, LINEAR_UNIT].into_iter().find_map(key)?;
    let has_only_angles = key(GEOGRAPHIC_SYSTEM).is_some() && key(PROJECTED_SYSTEM).is_none();
    let [east, north] = if key(MODEL_TYPE).map_or(has_only_angles, |model| model == GEOGRAPHIC) {
        let is_in_degrees = key(ANGULAR_UNIT).is_none_or(|unit| DEGREES.contains(&unit));
        metres_per_radian(middle.filter(|_| is_in_degrees)?.to_radians()).map(f64::to_radians)
    } else if key(PROJECTED_SYSTEM) == Some(WEB_MERCATOR) {
        // Its metres are true only at the equator.
        let latitude = (middle? / EQUATORIAL_RADIUS).sinh().atan();
        let [east, north] = metres_per_radian(latitude);
        [east, north * latitude.cos()].map(|metres| metres / EQUATORIAL_RADIUS)
    } else {
        [metres_per_unit(key(LINEAR_UNIT), &directory.text(Tag::GeoAsciiParamsTag))?; 2]
    };
    let microns = |[x, y]: [f64; 2]| (x * east).hypot(y * north) * MICRONS_PER_METRE;
    PixelSize::new(microns(across), microns(down))
}

/// Of longitude and of latitude.
fn metres_per_radian(latitude: f64) -> [f64; 2] {
    let flattening = 1.0 - SQUARED_ECCENTRICITY * latitude.sin().powi(2);
    let across = EQUATORIAL_RADIUS / flattening.sqrt();
    [across * latitude.cos(), across * (1.0 - SQUARED_ECCENTRICITY) / flattening]
}

/// Without a unit, the name of the coordinate system says whether it is in feet.
fn metres_per_unit(unit: Option<u64>, names: &str) -> Option<f64> {
    Some(match unit {
        Some(9001) => 1.0,
        Some(9002) => METRES_PER_FOOT,
        Some(9003) => METRES_PER_SURVEY_FOOT,
        Some(9036) => 1000.0,
        Some(_) => return None,
        None if names.contains("(ftUS)") => METRES_PER_SURVEY_FOOT,
        None if names.contains("(ft)") => METRES_PER_FOOT,
        None => 1.0,
    })
}
