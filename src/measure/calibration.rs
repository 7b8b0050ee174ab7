//! Which pixel size an image is measured by, and where that came from.

use super::{LengthUnit, significant};
use crate::imaging::mask::{IDS, stretches};
use crate::imaging::{Georeference, Header, Mask, PixelSize, Rect};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// From pixels of this many microns on, an image is taken to show land.
const MIN_AERIAL_PIXEL: f64 = 1e4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SizeSource {
    File,
    Georeference,
    Typed,
    ScaleBar,
    PrintDensity,
}

impl SizeSource {
    pub fn words(self) -> &'static str {
        match self {
            Self::File => "from the file",
            Self::Georeference => "from the georeference",
            Self::Typed => "typed",
            Self::ScaleBar => "from a scale bar",
            Self::PrintDensity => "from the print density",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub size: PixelSize,
    pub source: SizeSource,
}

impl Calibration {
    pub fn typed(microns: f64) -> Option<Self> {
        Some(Self { size: PixelSize::square(microns)?, source: SizeSource::Typed })
    }

    /// What the file states.
    pub fn of(header: &Header) -> Option<Self> {
        let source = if header.georeference.is_some() { SizeSource::Georeference } else { SizeSource::File };
        Some(Self { size: header.pixel_size?, source })
    }

    /// That of tables: metres for land, and otherwise micrometres.
    pub fn unit(self) -> LengthUnit {
        let is_land = self.source == SizeSource::Georeference || self.size.width >= MIN_AERIAL_PIXEL;
        if is_land { LengthUnit::Metre } else { LengthUnit::Micrometre }
    }

    pub fn unit_of(calibration: Option<Self>) -> LengthUnit {
        calibration.map_or(LengthUnit::Pixel, Self::unit)
    }

    /// Such as "0.25 µm" or "8.85 × 11.1 m".
    pub fn size_in_words(self) -> String {
        let unit = LengthUnit::fitting(self.size.width);
        let sides = [self.size.width, self.size.height].map(|side| significant(unit.of(side), 4));
        format!("{} {unit}", sides.iter().dedup().join(" × "))
    }
}

/// What measuring needs to know of an image beside its mask.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// What the crop leaves.
    pub area: Rect,
    pub calibration: Option<Calibration>,
    pub georeference: Option<Arc<Georeference>>,
}

impl Geometry {
    pub fn in_pixels(width: usize, height: usize) -> Self {
        Self { area: Rect { x: 0, y: 0, width, height }, calibration: None, georeference: None }
    }

    pub fn unit(&self) -> LengthUnit {
        Calibration::unit_of(self.calibration)
    }

    /// For each row, in the [unit](Self::unit). On a map in degrees they change with the latitude.
    pub(super) fn pixel_sizes(&self, height: usize) -> Vec<PixelSize> {
        let Some(calibration) = self.calibration else { return vec![PixelSize { width: 1.0, height: 1.0 }; height] };
        let unit = calibration.unit();
        let map = self.georeference.as_ref().filter(|_| calibration.source == SizeSource::Georeference);
        let middle = self.area.x as f64 + self.area.width as f64 / 2.0;
        let size_in = |y: usize| {
            let size = map.and_then(|map| map.pixel_size_at([middle, y as f64 + 0.5])).unwrap_or(calibration.size);
            PixelSize { width: unit.of(size.width), height: unit.of(size.height) }
        };
        (0..height).map(size_in).collect()
    }

    /// The area of each of the ids, in the square of the [unit](Self::unit).
    pub fn areas(&self, mask: &Mask, ids: &[u8]) -> Vec<f64> {
        let mut areas = vec![0.0; ids.len()];
        let mut y = 0;
        for sizes in self.pixel_sizes(mask.height).chunk_by(|a, b| a == b) {
            let mut pixels = [0; IDS];
            for (id, stretch) in stretches(&mask.data[y * mask.width..][..sizes.len() * mask.width]) {
                pixels[usize::from(id)] += stretch.len();
            }
            for (area, &id) in areas.iter_mut().zip(ids) {
                *area += pixels[usize::from(id)] as f64 * sizes[0].area();
            }
            y += sizes.len();
        }
        areas
    }
}
