//! From a mask to figures: its objects with their sizes and outlines, and the areas of its classes.
//!
//! 1. `runs` turns each class into stretches of its rows, and `regions` joins those that touch.
//! 2. `watershed` may split the regions at their necks, by the `distance` from the background.
//! 3. `objects` measures each region, with its `perimeter`, and a thin one along its `skeleton`.
//! 4. `contours` traces it, and `drawing` shows it.
//! 5. `distribution` sums up the sizes, and `shares` the areas.

mod calibration;
pub mod contours;
mod distance;
pub mod distribution;
pub mod drawing;
mod objects;
mod perimeter;
mod regions;
mod runs;
pub mod shares;
mod skeleton;
mod units;
mod watershed;

pub use calibration::{Calibration, Geometry, SizeSource};
pub use objects::{Measurement, Object, ObjectSettings, Quantity, largest_objects};
pub use regions::Regions;
pub use runs::Run;
pub use units::{AreaUnit, LengthUnit, parse_length, significant};
