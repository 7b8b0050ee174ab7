//! The tables of objects and of areas, the same from the command and from the page.

use super::table;
use crate::labels::{Areas, Class};
use crate::measure::distribution::{PERCENTS, percentiles};
use crate::measure::{Calibration, Geometry, Object, ObjectSettings, Quantity};
use std::io::Write;
use strum::VariantArray;

pub const OBJECTS_NAME: &str = "objects.csv";
pub const AREAS_NAME: &str = "areas.csv";

pub fn objects_header() -> String {
    let quantities = Quantity::VARIANTS.iter().map(<&str>::from);
    table::csv([["image", "class", "object", "pixels"].into_iter().chain(quantities).chain(["touches_edge", "unit"])])
}

/// A row for each object of one image.
pub fn write_objects(
    mut out: impl Write,
    image: &str,
    classes: &[Class],
    objects: &[Object],
    geometry: &Geometry,
) -> std::io::Result<()> {
    let unit = geometry.unit().ascii();
    let mut number = 0;
    let mut digits = zmij::Buffer::new();
    for same in objects.chunk_by(|a, b| a.class == b.class) {
        let start = table::csv([[image, &class_of(classes, &same[0]).name]]);
        let start = start.strip_suffix('\n').unwrap_or(&start);
        for object in same {
            number += 1;
            write!(out, "{start},{number},{}", object.pixels)?;
            for &quantity in Quantity::VARIANTS {
                if quantity == Quantity::Area && geometry.calibration.is_none() {
                    // A float would round a large count.
                    write!(out, ",{}", object.pixels)?;
                } else {
                    out.write_all(b",")?;
                    out.write_all(digits.format(object.get(quantity)).as_bytes())?;
                }
            }
            writeln!(out, ",{},{unit}", u8::from(object.touches_edge))?;
        }
    }
    Ok(())
}

pub(super) fn class_of<'a>(classes: &'a [Class], object: &Object) -> &'a Class {
    classes.iter().find(|class| class.id == u16::from(object.class)).expect("objects are of the mask's classes")
}

pub fn areas_header() -> Vec<String> {
    let areas = ["image", "class", "pixels", "share", "square_microns", "area", "objects"];
    let sizes = PERCENTS.map(|percent| format!("d{percent}"));
    let scale = ["unit", "pixel_width", "pixel_height", "pixel_size_source"];
    areas.map(String::from).into_iter().chain(sizes).chain(scale.map(String::from)).collect()
}

/// Its `image` and `class` are no labels.
pub fn is_own_table(text: &str) -> bool {
    [objects_header(), table::csv([areas_header()])].iter().any(|header| text.starts_with(header.trim_end()))
}

/// All that is known of one image's classes.
pub struct ImageSummary<'a> {
    pub image: &'a str,
    pub classes: &'a [Class],
    pub pixels: &'a Areas,
    /// See [`Geometry::areas`].
    pub areas: &'a [f64],
    pub objects: &'a [Object],
    pub settings: &'a ObjectSettings,
    pub calibration: Option<Calibration>,
}

impl ImageSummary<'_> {
    /// One for each class.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let unit = Calibration::unit_of(self.calibration);
        let if_calibrated = |text: &dyn Fn(Calibration) -> String| self.calibration.map_or_else(String::new, text);
        // Beyond twelve digits there is only the rounding of sums.
        let number = |value: f64| crate::measure::significant(value, 12);
        let row = |(class, pixels, share, &area): (&Class, &u64, f64, &f64)| {
            let own = self.objects.iter().filter(|object| u16::from(object.class) == class.id);
            let diameters: Vec<f32> = own.map(|object| object.get(Quantity::Diameter)).collect();
            let mut row = vec![
                self.image.into(),
                class.name.clone(),
                pixels.to_string(),
                format!("{share:.6}"),
                if_calibrated(&|_| number(area * unit.microns().powi(2))),
                number(area),
                if self.settings.has(class.id) { diameters.len().to_string() } else { String::new() },
            ];
            row.extend(percentiles(diameters).map(|sizes| sizes.map(|size| size.to_string())).unwrap_or_default());
            row.extend([
                unit.ascii(),
                if_calibrated(&|own| number(unit.of(own.size.width))),
                if_calibrated(&|own| number(unit.of(own.size.height))),
                if_calibrated(&|own| own.source.words().into()),
            ]);
            row
        };
        itertools::izip!(self.classes, &self.pixels.pixels, self.pixels.shares(), self.areas).map(row).collect()
    }
}
