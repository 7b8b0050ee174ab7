//! How an evaluation kept its test samples from the model.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Its `Display` is the sentence that the page and the command show with the figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EvaluationMethod {
    /// On images that were set aside for testing.
    TestSet { images: usize },
    /// Cross-validation in which each group is held out whole.
    GroupFolds { folds: usize },
    /// Cross-validation in which stretches of a recording had to stand in for groups.
    TimeFolds { folds: usize },
    /// Cross-validation on parts of the only labelled image.
    Regions,
    /// Nothing was held out, since a painted map is not trained.
    PaintedMap,
}

impl fmt::Display for EvaluationMethod {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TestSet { images } => write!(out, "Tested on {images} images that the model was not trained on."),
            Self::GroupFolds { folds } => write!(
                out,
                "Cross-validation in {folds} folds: each image was classified by a model that saw nothing of its group."
            ),
            Self::TimeFolds { folds } => write!(
                out,
                "Cross-validation in {folds} folds. Some labels come from a single recording, so stretches of its time \
                 were held out; new material may do worse."
            ),
            Self::Regions => {
                write!(out, "Only one image is labelled, so regions of it were held out; other images may do worse.")
            }
            Self::PaintedMap => write!(
                out,
                "The painted map was compared with your labels. It was made from the same images, so others may do \
                 worse."
            ),
        }
    }
}
