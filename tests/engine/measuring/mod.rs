//! From masks to objects, outlines, shares and files, against scikit-image, geometry and a paper's example.

mod files;
mod objects;
mod shares;

use textonic::imaging::{Mask, PixelSize};
use textonic::measure::{Calibration, Geometry, Measurement, Object, ObjectSettings, SizeSource};

fn of_class(id: u16) -> ObjectSettings {
    ObjectSettings { classes: Some(vec![id]), ..ObjectSettings::default() }
}

fn measure(mask: &Mask, settings: &ObjectSettings) -> Measurement {
    Measurement::of(mask, &[0, 1, 2], &Geometry::in_pixels(mask.width, mask.height), settings)
}

fn objects(mask: &Mask, settings: &ObjectSettings) -> Vec<Object> {
    measure(mask, settings).objects
}

fn with_pixels(mask: &Mask, width: f64, height: f64) -> Geometry {
    let calibration = Some(Calibration { size: PixelSize { width, height }, source: SizeSource::File });
    Geometry { calibration, ..Geometry::in_pixels(mask.width, mask.height) }
}

/// `#` is class 1, `o` class 2, `?` unlabelled, and all else class 0.
fn drawn(rows: &[&str]) -> Mask {
    Mask::from_fn(rows[0].len(), rows.len(), |x, y| match rows[y].as_bytes()[x] {
        b'#' => 1,
        b'o' => 2,
        b'?' => 255,
        _ => 0,
    })
}

fn reference_mask() -> Mask {
    let ids = crate::reference("blobs");
    Mask::from_fn(ids.ncols(), ids.nrows(), |x, y| ids[(y, x)] as u8)
}
