//! Where a GeoTIFF lies on the map, and how large its pixels are on the ground.

use super::PixelSize;
use super::pixel_size::MICRONS_PER_METRE;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

// The keys, and the values of theirs that matter here.
const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const ANGULAR_UNIT: u16 = 2054;
const DEGREES: [u16; 2] = [9102, 9122];
const PROJECTED_SYSTEM: u16 = 3072;
const WEB_MERCATOR: u16 = 3857;
const LINEAR_UNIT: u16 = 3076;
const USER_DEFINED: u16 = 32767;

const METRES_PER_FOOT: f64 = 0.3048;
const METRES_PER_SURVEY_FOOT: f64 = 1200.0 / 3937.0;
/// Of the WGS 84 ellipsoid, in metres.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const SQUARED_ECCENTRICITY: f64 = 0.006_694_38;

/// The six tags of GeoTIFF as a file has them, so that a result can have the very same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Georeference {
    pub pixel_scale: Vec<f64>,
    pub tie_points: Vec<f64>,
    pub transformation: Vec<f64>,
    pub keys: Vec<u16>,
    pub doubles: Vec<f64>,
    /// In ASCII.
    pub names: String,
}

/// From an image's pixels, counted from its top left corner, to a map's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    origin: [f64; 2],
    across: [f64; 2],
    down: [f64; 2],
}

impl Affine {
    pub const IDENTITY: Self = Self { origin: [0.0; 2], across: [1.0, 0.0], down: [0.0, 1.0] };

    pub fn to_map(self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + x * self.across[axis] + y * self.down[axis])
    }

    pub fn to_pixels(self, point: [f64; 2]) -> [f64; 2] {
        let [east, north] = [0, 1].map(|axis| (point[axis] - self.origin[axis]) / self.determinant());
        [east * self.down[1] - north * self.down[0], north * self.across[0] - east * self.across[1]]
    }

    /// Negative where north is up.
    pub fn determinant(self) -> f64 {
        self.across[0] * self.down[1] - self.across[1] * self.down[0]
    }
}

impl Georeference {
    /// After a header, each key has its name, the tag that holds its value if it does not itself, a count and a value.
    fn key(&self, wanted: u16) -> Option<u16> {
        let mut keys = self.keys.iter().copied().tuples().skip(1);
        keys.find_map(|(name, holder, _, value)| (name == wanted && holder == 0).then_some(value))
    }

    /// `None` for an image that is placed by control points alone.
    pub fn affine(&self) -> Option<Affine> {
        let mut affine = match (&self.transformation[..], &self.pixel_scale[..]) {
            (&[x_across, x_down, _, x, y_across, y_down, _, y, ..], _) => {
                Affine { origin: [x, y], across: [x_across, y_across], down: [x_down, y_down] }
            }
            (_, &[width, height, ..]) => {
                let [column, row, _, x, y] = self.tie_points.first_chunk().copied().unwrap_or_default();
                Affine { origin: [x - column * width, y + row * height], across: [width, 0.0], down: [0.0, -height] }
            }
            _ => return None,
        };
        if self.key(RASTER_TYPE) == Some(PIXEL_IS_POINT) {
            affine.origin = affine.to_map([-0.5; 2]);
        }
        affine.determinant().is_normal().then_some(affine)
    }

    /// Whether its coordinates are angles.
    pub fn is_geographic(&self) -> bool {
        let has_only_angles = self.key(GEOGRAPHIC_SYSTEM).is_some() && self.key(PROJECTED_SYSTEM).is_none();
        self.key(MODEL_TYPE).map_or(has_only_angles, |model| model == GEOGRAPHIC)
    }

    /// The EPSG code of its coordinate system, if that has one.
    pub fn epsg(&self) -> Option<u16> {
        let system = self.key(if self.is_geographic() { GEOGRAPHIC_SYSTEM } else { PROJECTED_SYSTEM });
        system.filter(|code| (1..USER_DEFINED).contains(code))
    }

    /// At a place in the image.
    pub fn pixel_size_at(&self, place: [f64; 2]) -> Option<PixelSize> {
        let affine = self.affine()?;
        let is_placed = !self.tie_points.is_empty() || !self.transformation.is_empty();
        let northing = is_placed.then(|| affine.to_map(place)[1]);
        // Without a coordinate system, the scale has no unit.
        [MODEL_TYPE, GEOGRAPHIC_SYSTEM, PROJECTED_SYSTEM, LINEAR_UNIT].into_iter().find_map(|key| self.key(key))?;
        let [east, north] = if self.is_geographic() {
            let is_in_degrees = self.key(ANGULAR_UNIT).is_none_or(|unit| DEGREES.contains(&unit));
            metres_per_radian(northing.filter(|_| is_in_degrees)?.to_radians()).map(f64::to_radians)
        } else if self.key(PROJECTED_SYSTEM) == Some(WEB_MERCATOR) {
            // Its metres are true only at the equator.
            let latitude = (northing? / EQUATORIAL_RADIUS).sinh().atan();
            let [east, north] = metres_per_radian(latitude);
            [east, north * latitude.cos()].map(|metres| metres / EQUATORIAL_RADIUS)
        } else {
            [metres_per_unit(self.key(LINEAR_UNIT), &self.names)?; 2]
        };
        let microns = |[x, y]: [f64; 2]| (x * east).hypot(y * north) * MICRONS_PER_METRE;
        PixelSize::new(microns(affine.across), microns(affine.down))
    }
}

/// Of longitude and of latitude.
fn metres_per_radian(latitude: f64) -> [f64; 2] {
    let flattening = 1.0 - SQUARED_ECCENTRICITY * latitude.sin().powi(2);
    let across = EQUATORIAL_RADIUS / flattening.sqrt();
    [across * latitude.cos(), across * (1.0 - SQUARED_ECCENTRICITY) / flattening]
}

/// Without a unit, the name of the coordinate system says whether it is in feet.
fn metres_per_unit(unit: Option<u16>, names: &str) -> Option<f64> {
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
