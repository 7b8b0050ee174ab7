//! From labels and features to a model.

pub mod keyframes;
mod map_settings;
mod options;
pub mod sffs;
mod spec;
mod trainer;
mod training_set;

pub use map_settings::{MapSettings, PaintedMap};
pub use options::TrainingOptions;
pub use spec::{Effort, Trained, TrainingSpec};
pub use training_set::{Grouping, LabelledImage, PatchLabels, TrainingSet};
