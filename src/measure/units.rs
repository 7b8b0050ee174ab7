//! Units of length and of area, and numbers as people write them.

use crate::imaging::microns_in;
use crate::{Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
pub enum LengthUnit {
    #[strum(to_string = "px")]
    Pixel,
    #[strum(to_string = "nm")]
    Nanometre,
    #[strum(to_string = "µm")]
    Micrometre,
    #[strum(to_string = "mm")]
    Millimetre,
    #[strum(to_string = "m")]
    Metre,
    #[strum(to_string = "km")]
    Kilometre,
}

impl LengthUnit {
    /// From the smallest up.
    pub const METRIC: [Self; 5] = [Self::Nanometre, Self::Micrometre, Self::Millimetre, Self::Metre, Self::Kilometre];

    /// A pixel counts as one, so that lengths in pixels pass unchanged.
    pub fn microns(self) -> f64 {
        match self {
            Self::Nanometre => 1e-3,
            Self::Pixel | Self::Micrometre => 1.0,
            Self::Millimetre => 1e3,
            Self::Metre => 1e6,
            Self::Kilometre => 1e9,
        }
    }

    /// A length in this unit.
    pub fn of(self, microns: f64) -> f64 {
        microns / self.microns()
    }

    /// The largest of which the length is a tenth or more.
    pub fn fitting(microns: f64) -> Self {
        Self::METRIC.into_iter().rfind(|unit| unit.of(microns) >= 0.1).unwrap_or(Self::Nanometre)
    }

    /// As files have it.
    pub fn ascii(self) -> String {
        self.to_string().replace('µ', "u")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AreaUnit {
    Square(LengthUnit),
    Hectare,
}

impl AreaUnit {
    /// The one that goes with it.
    pub fn length(self) -> LengthUnit {
        match self {
            Self::Square(unit) => unit,
            Self::Hectare => LengthUnit::Metre,
        }
    }

    pub fn square_microns(self) -> f64 {
        match self {
            Self::Square(unit) => unit.microns().powi(2),
            Self::Hectare => 1e4 * LengthUnit::Metre.microns().powi(2),
        }
    }
}

impl fmt::Display for AreaUnit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Square(LengthUnit::Pixel) => write!(out, "px"),
            Self::Square(unit) => write!(out, "{unit}²"),
            Self::Hectare => write!(out, "ha"),
        }
    }
}

/// The microns in a typed length. A bare number is in the unit `assumed`.
///
/// ```
/// use textonic::measure::{LengthUnit, parse_length};
///
/// let microns = |text| parse_length(text, LengthUnit::Millimetre).ok();
/// assert_eq!(["2", "500nm", "0,25 µm", "1e-3 M", "0", "3 px"].map(microns), [Some(2e3), Some(0.5), Some(0.25), Some(1e3), None, None]);
/// ```
pub fn parse_length(text: &str, assumed: LengthUnit) -> Result<f64> {
    /// From a tenth of a picometre to the girth of the Earth. Areas then stay within a float.
    const MICRONS: std::ops::RangeInclusive<f64> = 1e-7..=4e13;
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let number = number.trim();
    let may_be_thousands = number.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
    ensure!(
        !may_be_thousands,
        "the comma in \"{number}\" could mean decimals or thousands; use a point, or leave it out"
    );
    let value: f64 =
        number.replace(',', ".").parse().map_err(|_| error!("\"{text}\" is not a length, such as 0.5 µm"))?;
    let unit = match unit {
        "" => assumed.microns(),
        _ => microns_in(unit).ok_or_else(|| error!("\"{unit}\" is not a metric unit, such as nm, µm, mm or m"))?,
    };
    ensure!(value > 0.0, "a length must be above zero");
    ensure!(MICRONS.contains(&(value * unit)), "no image has a length of {text}");
    Ok(value * unit)
}

/// Rounded to that many digits, but never within the whole part, and without zeros at the end of the decimals.
///
/// ```
/// assert_eq!([0.012345, 2.5, 12345.6, 0.0].map(|value| textonic::measure::significant(value, 3)), ["0.0123", "2.5", "12346", "0"]);
/// ```
pub fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { 0 } else { value.abs().log10().floor() as i32 };
    let decimals = (digits - 1 - magnitude).max(0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}
