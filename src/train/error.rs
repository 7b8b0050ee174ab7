//! Why a model could not be trained.

use super::options::{BINS, KEYFRAMES};
use crate::Error;
use crate::classify::FitError;
use crate::math::Distance;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TrainingError {
    #[error("there is nothing to learn from: label at least one sample")]
    NoLabels,
    #[error("no class is painted on the map")]
    NothingPainted,
    #[error("a label names a class that does not exist")]
    UnknownClass,
    #[error(
        "the {asked} distance compares histograms, and the features {features} are not all histograms; use {usual}"
    )]
    UnsuitedDistance { asked: Distance, usual: Distance, features: String },
    #[error("keyframes must be from {} to {} for each class", KEYFRAMES.start(), KEYFRAMES.end())]
    Keyframes,
    #[error("bins must be from {} to {}", BINS.start(), BINS.end())]
    Bins,
    #[error(transparent)]
    Fit(#[from] FitError),
    /// The features could not be read, or they or the classes do not suit masks of the kind asked for.
    #[error(transparent)]
    Input(#[from] Error),
}

impl From<TrainingError> for Error {
    fn from(error: TrainingError) -> Self {
        Self(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, TrainingError>;
