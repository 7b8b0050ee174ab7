//! The objects of a mask, and their sizes and shapes.

use super::perimeter::Perimeters;
use super::regions::{self, Connectivity, Regions};
use super::runs::{self, Run};
use super::skeleton::Skeleton;
use super::{Geometry, watershed};
use crate::imaging::mask::UNLABELLED;
use crate::imaging::{Mask, PixelSize};
use crate::labels::ClassId;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// By default an object is any set of pixels of one class that touch at sides or corners.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObjectSettings {
    /// Those that were chosen, if any were.
    pub classes: Option<Vec<ClassId>>,
    /// The classes whose length and width are along the skeleton. They are never split.
    pub thin: Vec<ClassId>,
    /// Of an object once it is filled and split.
    pub min_pixels: u32,
    pub fills_holes: bool,
    pub splits_touching: bool,
    pub skips_edge: bool,
}

impl ObjectSettings {
    /// Whether the objects of that class are wanted.
    pub fn has(&self, class: ClassId) -> bool {
        self.classes.as_ref().is_none_or(|chosen| chosen.contains(&class))
    }
}

/// Lengths are in the [unit](Geometry::unit) of its image, and the area in the square of that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub class: u8,
    pub pixels: u32,
    pub area: f32,
    /// With that of its holes.
    pub perimeter: f32,
    /// The axes of the ellipse with the same second moments, or for a thin one its skeleton and its mean width.
    pub length: f32,
    pub width: f32,
    /// Of that ellipse, in degrees from 0 to 180, anticlockwise from the horizontal.
    pub angle: f32,
    /// The centroid, in pixels from the middle of the top left one.
    pub x: f32,
    pub y: f32,
    /// Some of it may be out of sight: beyond the image or its crop, or under what is empty or ignored.
    pub touches_edge: bool,
}

/// In the order of the columns of tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Quantity {
    Area,
    /// Of the circle with the same area.
    Diameter,
    Perimeter,
    Length,
    Width,
    Angle,
    /// 1 for a circle, and towards 0 for a line.
    Circularity,
    X,
    Y,
}

impl Quantity {
    /// The power of a length that it is.
    pub fn dimension(self) -> i32 {
        match self {
            Self::Area => 2,
            Self::Diameter | Self::Perimeter | Self::Length | Self::Width => 1,
            Self::Angle | Self::Circularity | Self::X | Self::Y => 0,
        }
    }
}

impl Object {
    pub fn get(&self, quantity: Quantity) -> f32 {
        match quantity {
            Quantity::Area => self.area,
            Quantity::Diameter => (4.0 * f64::from(self.area) / PI).sqrt() as f32,
            Quantity::Perimeter => self.perimeter,
            Quantity::Length => self.length,
            Quantity::Width => self.width,
            Quantity::Angle => self.angle,
            // The perimeter of a few pixels is too short for their area.
            Quantity::Circularity => {
                (4.0 * PI * f64::from(self.area) / f64::from(self.perimeter).powi(2)).min(1.0) as f32
            }
            Quantity::X => self.x,
            Quantity::Y => self.y,
        }
    }

    /// Without what needs its neighbours. `pixel_sizes` has one for each row of the image.
    fn of_moments(class: u8, region: &[Run], pixel_sizes: &[PixelSize]) -> Self {
        // Sums from the first pixel lose no digits.
        let origin = [region[0].start, region[0].y].map(f64::from);
        let [mut count, mut area, mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 7];
        for run in region {
            let len = f64::from(run.pixels());
            let middle = f64::from(run.start) - origin[0] + (len - 1.0) / 2.0;
            let row = f64::from(run.y) - origin[1];
            count += len;
            area += len * pixel_sizes[run.y as usize].area();
            x += len * middle;
            y += len * row;
            xx += len * (middle * middle + (len * len - 1.0) / 12.0);
            xy += len * middle * row;
            yy += len * row * row;
        }
        let [x, y, xx, xy, yy] = [x, y, xx, xy, yy].map(|sum| sum / count);
        let pixel = pixel_sizes[(origin[1] + y) as usize];
        let across = (xx - x * x) * pixel.width.powi(2);
        let down = (yy - y * y) * pixel.height.powi(2);
        let both = (xy - x * y) * pixel.area();
        let elongation = (((across - down) / 2.0).powi(2) + both * both).sqrt();
        let axis = |variance: f64| 4.0 * variance.max(0.0).sqrt() as f32;
        let clockwise = (2.0 * both).atan2(across - down).to_degrees() / 2.0;
        Self {
            class,
            pixels: count as u32,
            area: area as f32,
            perimeter: 0.0,
            length: axis((across + down) / 2.0 + elongation),
            width: axis((across + down) / 2.0 - elongation),
            angle: if clockwise > 0.0 { 180.0 - clockwise } else { clockwise.abs() } as f32,
            x: (origin[0] + x) as f32,
            y: (origin[1] + y) as f32,
            touches_edge: false,
        }
    }
}

/// The objects of one mask, class by class and then in reading order. Tables number them from 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub objects: Vec<Object>,
    /// The pixels of each.
    pub regions: Regions,
}

impl Measurement {
    /// `ids` are those of all the classes that the mask may hold.
    ///
    /// ```
    /// use textonic::imaging::Mask;
    /// use textonic::measure::{Geometry, Measurement, ObjectSettings};
    ///
    /// let bars = Mask::from_fn(12, 5, |x, y| u8::from(x % 4 == 1 && (1..4).contains(&y)));
    /// let settings = ObjectSettings { classes: Some(vec![1]), ..ObjectSettings::default() };
    /// let objects = Measurement::of(&bars, &[0, 1], &Geometry::in_pixels(12, 5), &settings).objects;
    /// assert_eq!((objects.len(), objects[2].pixels, objects[2].x, objects[2].angle), (3, 3, 9.0, 90.0));
    /// ```
    pub fn of(mask: &Mask, ids: &[u8], geometry: &Geometry, settings: &ObjectSettings) -> Self {
        let size = (mask.width, mask.height);
        let chosen: Vec<u8> = ids.iter().copied().filter(|&id| settings.has(id.into())).collect();
        // Beside a single class, what is unlabelled is plainly something else.
        let has_hidden_parts = ids.len() > 1 && mask.data.contains(&UNLABELLED);
        let pixel_sizes = geometry.pixel_sizes(mask.height);
        let mut perimeters = Perimeters::new(mask.width);
        let mut all = Self::default();
        for (&class, mut runs) in chosen.iter().zip(runs::of_ids(mask, &chosen)) {
            if runs.is_empty() {
                continue;
            }
            if settings.fills_holes {
                runs = regions::with_holes_filled(&runs, geometry.area, size);
            }
            let mut skeleton = settings.thin.contains(&class.into()).then(|| Skeleton::of(&runs, size));
            let found = if settings.splits_touching && skeleton.is_none() {
                watershed::split(&runs, size)
            } else {
                Regions::connected(&runs, Connectivity::SidesAndCorners)
            };
            drop(runs);
            for region in found.iter().filter(|region| regions::pixels(region) >= settings.min_pixels) {
                let touches_edge = regions::reaches_rim(region, geometry.area)
                    || (has_hidden_parts && region.iter().any(|&run| borders_on_unlabelled(mask, run)));
                if touches_edge && settings.skips_edge {
                    continue;
                }
                let mut object = Object { touches_edge, ..Object::of_moments(class, region, &pixel_sizes) };
                let pixel = pixel_sizes[(object.y as usize).min(mask.height - 1)];
                object.perimeter = perimeters.of(region, pixel) as f32;
                if let Some(skeleton) = &mut skeleton {
                    // A blob has next to no skeleton, and is no wider than it is long.
                    object.length = (skeleton.length(region, pixel) as f32).max(object.area.sqrt());
                    object.width = object.area / object.length;
                }
                all.objects.push(object);
                all.regions.push(region);
            }
        }
        all
    }
}

/// For each id, the pixels of its largest object. The ground is the class that hangs together, whatever its share.
pub fn largest_objects(mask: &Mask, ids: &[u8]) -> Vec<u32> {
    let largest =
        |runs: &Vec<Run>| Regions::connected(runs, Connectivity::SidesAndCorners).iter().map(regions::pixels).max();
    runs::of_ids(mask, ids).iter().map(|runs| largest(runs).unwrap_or(0)).collect()
}

/// For a run that is not on the rim of the mask.
fn borders_on_unlabelled(mask: &Mask, run: Run) -> bool {
    let y = run.y as usize;
    let beside = [mask.at(run.start as usize - 1, y), mask.at(run.end as usize, y)];
    [&beside, &mask.row(y - 1)[run.columns()], &mask.row(y + 1)[run.columns()]]
        .iter()
        .any(|ids| ids.contains(&UNLABELLED))
}
