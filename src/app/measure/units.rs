//! The one unit that all figures are shown in, and their text.

use super::measurements::{MeasuredImage, Measurements};
use crate::parts::scale_bar;
use crate::platform::words::{counted, decimal};
use itertools::Itertools;
use textonic::measure::{AreaUnit, Calibration, Geometry, LengthUnit, Quantity, significant};

/// Land is given in hectares once an image has this many, and other things in millimetres from pixels of this size on.
const MANY_HECTARES: f64 = 10.0;
const COARSE_MICRONS: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Units {
    pub area: AreaUnit,
    /// The side of the smallest pixel, in the unit of length. No figure is shown much finer.
    pixel: f64,
}

fn side(calibration: Calibration) -> f64 {
    calibration.size.area().sqrt()
}

impl Units {
    /// Pixels, unless every image has a pixel size.
    pub fn of(geometries: &[Geometry], chosen: Option<AreaUnit>) -> Self {
        let all: Option<Vec<Calibration>> = geometries.iter().map(|geometry| geometry.calibration).collect();
        let Some(finest) = all.into_iter().flatten().min_by(|a, b| side(*a).total_cmp(&side(*b))) else {
            return Self { area: AreaUnit::Square(LengthUnit::Pixel), pixel: 1.0 };
        };
        let hectares = geometries[0].area.pixels() as f64 * finest.size.area() / AreaUnit::Hectare.square_microns();
        let area = chosen.unwrap_or(match finest.unit() {
            LengthUnit::Metre if hectares >= MANY_HECTARES => AreaUnit::Hectare,
            LengthUnit::Micrometre if side(finest) >= COARSE_MICRONS => AreaUnit::Square(LengthUnit::Millimetre),
            LengthUnit::Micrometre if side(finest) < LengthUnit::Nanometre.microns() => {
                AreaUnit::Square(LengthUnit::Nanometre)
            }
            unit => AreaUnit::Square(unit),
        });
        Self { area, pixel: area.length().of(side(finest)) }
    }

    pub fn are_pixels(self) -> bool {
        self.area.length() == LengthUnit::Pixel
    }

    /// What an image's own figures of that dimension are multiplied by.
    pub fn factor(self, geometry: &Geometry, dimension: i32) -> f64 {
        let microns = geometry.unit().microns().powi(dimension);
        match dimension {
            _ if self.are_pixels() => microns / geometry.calibration.map_or(1.0, side).powi(dimension),
            2 => microns / self.area.square_microns(),
            _ => microns / self.area.length().microns().powi(dimension),
        }
    }

    /// Of each class.
    pub fn areas(self, image: MeasuredImage) -> Vec<f64> {
        if self.are_pixels() {
            return image.surveyed.areas.pixels.iter().map(|&pixels| pixels as f64).collect();
        }
        image.result.areas.iter().map(|area| area * self.factor(image.geometry, 2)).collect()
    }

    /// Of each object.
    pub fn values(self, measurements: &Measurements, quantity: Quantity) -> Vec<f32> {
        let mut values = Vec::with_capacity(measurements.objects.len());
        for image in measurements.images() {
            let factor = self.factor(image.geometry, quantity.dimension()) as f32;
            for object in &measurements.objects[image.result.objects.clone()] {
                values.push(object.get(quantity) * factor);
            }
        }
        values
    }

    pub fn name(self, quantity: Quantity) -> String {
        match quantity {
            Quantity::Area => self.area.to_string(),
            Quantity::Angle => "°".into(),
            Quantity::Circularity => String::new(),
            Quantity::X | Quantity::Y => LengthUnit::Pixel.to_string(),
            _ => self.area.length().to_string(),
        }
    }

    /// Such as "Diameter (µm)".
    pub fn heading(self, quantity: Quantity) -> String {
        let unit = self.name(quantity);
        if unit.is_empty() { title(quantity) } else { format!("{} ({unit})", title(quantity)) }
    }

    /// With the same decimals for every value of the quantity, so that they line up.
    pub fn text(self, quantity: Quantity, value: f64) -> String {
        let pixel_area = (self.pixel * self.area.length().microns()).powi(2) / self.area.square_microns();
        let finest = match quantity {
            Quantity::Area => pixel_area,
            Quantity::Angle | Quantity::X | Quantity::Y => 1.0,
            Quantity::Circularity => 0.01,
            _ => self.pixel / 10.0,
        };
        decimal(value, decimals_for(finest))
    }
}

/// As many as it takes to show so small a value.
pub fn decimals_for(finest: f64) -> usize {
    (-finest.log10() - 1e-6).ceil().clamp(0.0, 12.0) as usize
}

pub fn title(quantity: Quantity) -> String {
    let name: &str = quantity.into();
    name[..1].to_ascii_uppercase() + &name[1..]
}

/// The sizes of the images' pixels and where they came from, such as "0.25 µm a pixel, from the file".
pub fn sizes_in_words<'a>(geometries: impl Iterator<Item = &'a Geometry> + Clone) -> String {
    let known = geometries.clone().filter_map(|geometry| geometry.calibration).collect_vec();
    let Some((least, most)) = known.iter().copied().map(side).minmax().into_option() else {
        return "no pixel size".into();
    };
    let unit = LengthUnit::fitting(least);
    let [least, most] = [least, most].map(|side| significant(unit.of(side), 4));
    let mut words = if least == most && known.iter().map(|own| own.source).all_equal() {
        scale_bar::in_words(known[0])
    } else {
        let sources = known.iter().map(|own| own.source).unique().map(|source| source.words()).join(" or ");
        format!("{} {unit} a pixel, {sources}", [least, most].iter().dedup().join(" to "))
    };
    let unknown = geometries.count() - known.len();
    if unknown > 0 {
        words += &format!("; none for {}", counted(unknown, "image"));
    }
    words
}

/// Which pixel size a table's figures rest on.
pub fn basis(measurements: &Measurements, units: Units) -> String {
    let geometries = &measurements.inputs.geometries;
    match geometries.iter().filter(|geometry| geometry.calibration.is_none()).count() {
        _ if !units.are_pixels() => format!("At {}.", sizes_in_words(geometries.iter())),
        count if count == geometries.len() => "In pixels, as no pixel size is known.".into(),
        count => format!("In pixels, as no pixel size is known for {}.", counted(count, "image")),
    }
}
