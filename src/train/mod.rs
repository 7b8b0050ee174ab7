//! From labels and features to a model.
//!
//! Start at [`TrainingSpec::train`]. It groups `near_duplicates`, and then takes the steps in `pipeline.rs`:
//!
//! 1. `patch_labels` reads each image's layer of labels patch by patch.
//! 2. `plan` settles all that the settings and the labels decide, before any feature is read.
//! 3. `training_set` draws a bounded, weighted sample of the labelled patches.
//! 4. `holdout` trains without some images, and on those decides about position and learns the CRF of `context`.
//! 5. `trainer` fits the classifier that is kept, and `pixel_stage` the networks for single pixels.
//! 6. `display` adds the operator's map and the limit for "unknown".
//!
//! A model that finds defects is made in [`defects`].

mod context;
mod decision;
pub mod defects;
mod display;
mod error;
mod holdout;
pub mod keyframes;
mod maps;
pub mod near_duplicates;
mod options;
mod painted;
mod patch_labels;
mod pipeline;
mod pixel_stage;
mod plan;
pub mod sffs;
mod spec;
mod trainer;
mod training_set;

pub use decision::Decision;
pub use error::TrainingError;
pub use maps::{MapSettings, fit_som};
pub use options::TrainingOptions;
pub use painted::PaintedMap;
pub use patch_labels::{Grouping, LabelledImage, PatchLabels};
pub use spec::{Effort, Trained, TrainingSpec};
pub use training_set::TrainingSet;
