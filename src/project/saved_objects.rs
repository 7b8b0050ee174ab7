//! The JSON of how a project's objects are found. The names here are the format, and do not follow the engine's.

use crate::measure::ObjectSettings;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedObjects {
    classes: Option<Vec<u16>>,
    thin: Vec<u16>,
    min_size: u32,
    fill_holes: bool,
    split: bool,
    skip_edge: bool,
}

impl SavedObjects {
    pub fn of(settings: ObjectSettings) -> Self {
        Self {
            classes: settings.classes,
            thin: settings.thin,
            min_size: settings.min_pixels,
            fill_holes: settings.fills_holes,
            split: settings.splits_touching,
            skip_edge: settings.skips_edge,
        }
    }

    pub fn restore(self) -> ObjectSettings {
        ObjectSettings {
            classes: self.classes,
            thin: self.thin,
            min_pixels: self.min_size,
            fills_holes: self.fill_holes,
            splits_touching: self.split,
            skips_edge: self.skip_edge,
        }
    }
}
