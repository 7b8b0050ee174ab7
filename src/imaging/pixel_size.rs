//! How large a pixel is.

use serde::{Deserialize, Serialize};

pub const MICRONS_PER_INCH: f64 = 25_400.0;
pub const MICRONS_PER_METRE: f64 = 1e6;
/// The dots per inch that programs write when they know nothing of the image.
const PLACEHOLDER_DPIS: [f64; 6] = [1.0, 2.54, 72.0, 96.0, 100.0, 144.0];
/// PNG and BMP store whole pixels per metre, so those come back slightly off.
const DPI_TOLERANCE: f64 = 0.1;

/// In microns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PixelSize {
    pub width: f64,
    pub height: f64,
}

impl PixelSize {
    /// `None` unless both are lengths.
    pub fn new(width: f64, height: f64) -> Option<Self> {
        [width, height].iter().all(|side| side.is_finite() && *side > 0.0).then_some(Self { width, height })
    }

    pub fn square(side: f64) -> Option<Self> {
        Self::new(side, side)
    }

    /// From pixels per unit, unless that is a density which programs write for screens.
    pub(super) fn of_print_density(across: f64, down: f64, microns_per_unit: f64) -> Option<Self> {
        let is_placeholder = |size: &Self| PLACEHOLDER_DPIS.iter().any(|dpi| (size.dpi() - dpi).abs() < DPI_TOLERANCE);
        Self::new(microns_per_unit / across, microns_per_unit / down).filter(|size| !is_placeholder(size))
    }

    /// In square microns.
    pub fn area(self) -> f64 {
        self.width * self.height
    }

    /// The pixels in an inch across.
    pub fn dpi(self) -> f64 {
        MICRONS_PER_INCH / self.width
    }

    pub(super) fn transposed(self) -> Self {
        Self { width: self.height, height: self.width }
    }
}

/// The microns in a metric unit of length.
pub fn microns_in(unit: &str) -> Option<f64> {
    let unit =
        unit.trim().replace(['\u{b5}', '\u{3bc}'], "u").replace(['\u{c5}', '\u{212b}'], "a").to_ascii_lowercase();
    // ImageJ escapes what is not ASCII.
    let unit = unit.replace("\\u00b5", "u").replace("\\u03bc", "u").replace("\\u00c5", "a").replace("\\u212b", "a");
    Some(match unit.replace("metre", "meter").trim_end_matches('s') {
        "pm" | "picometer" => 1e-6,
        "a" | "angstrom" => 1e-4,
        "nm" | "nanometer" => 1e-3,
        "um" | "micron" | "micrometer" => 1.0,
        "mm" | "millimeter" => 1e3,
        "cm" | "centimeter" => 1e4,
        "dm" | "decimeter" => 1e5,
        "m" | "meter" => 1e6,
        "km" | "kilometer" => 1e9,
        _ => return None,
    })
}
