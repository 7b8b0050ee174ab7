//! How an evaluation kept its test samples from the model.

use crate::train::near_duplicates::NearDuplicates;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EvaluationMethod {
    /// On images that were set aside for testing. The labels of `left_out` images were kept from the tested model.
    TestSet { images: usize, left_out: usize },
    /// On areas that were set aside, of which some are in the `shared` images that teach as well.
    TestAreas { images: usize, shared: usize },
    /// Cross-validation in which each group is held out whole. Unless groups were given, an image is one.
    GroupFolds { folds: usize, has_given_groups: bool },
    /// Cross-validation in which stretches of a recording had to stand in for groups.
    TimeFolds { folds: usize },
    /// Cross-validation on parts of the only labelled image.
    Regions,
    /// Nothing was held out, since a painted map is not trained.
    PaintedMap,
    /// Cross-validation on parts of several images, as holding one out would take a whole class with it.
    RegionsOfSeveral,
}

impl EvaluationMethod {
    /// What the page and the command say with the figures.
    pub fn describe(self, NearDuplicates { grouped, ungrouped }: NearDuplicates) -> String {
        let mut sentences = vec![self.to_string()];
        match self {
            Self::GroupFolds { .. } if grouped + ungrouped == 0 => {
                sentences.push("No near-duplicates were found.".into())
            }
            Self::GroupFolds { .. } | Self::TimeFolds { .. } => {
                if grouped > 0 {
                    sentences.push(format!(
                        "{grouped} images have near-duplicates, such as one part under several exposures, and were \
                         grouped with them."
                    ));
                }
                if ungrouped > 0 {
                    sentences.push(format!(
                        "{ungrouped} near-duplicates had to test each other, as their class shows nothing else, so its \
                         figures may be too high."
                    ));
                }
            }
            Self::TestSet { .. } if ungrouped > 0 => sentences.push(format!(
                "The training images hold near-duplicates of {ungrouped} of them, so new images may do worse."
            )),
            _ => {}
        }
        sentences.join(" ")
    }
}

impl fmt::Display for EvaluationMethod {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::TestSet { images, left_out } => {
                let noun = if images == 1 { "image" } else { "images" };
                write!(out, "Tested on {images} {noun} that the model was not trained on")?;
                if left_out > 0 {
                    write!(out, ": for this test it was trained again, without the labels on {left_out} of them")?;
                }
                write!(out, ".")
            }
            Self::TestAreas { images, shared } => {
                write!(out, "Tested on areas that the model was not trained on, ")?;
                match images {
                    1 => write!(out, "in the scene that it was trained on")?,
                    _ => write!(out, "in {images} images. It was trained on other areas of {shared} of them")?,
                }
                write!(out, "; other scenes may do worse.")
            }
            Self::GroupFolds { folds, has_given_groups } => {
                let unseen = if has_given_groups { "saw nothing of its group" } else { "had not seen it" };
                write!(out, "Cross-validation in {folds} folds: each image was classified by a model that {unseen}.")
            }
            Self::TimeFolds { folds } => write!(
                out,
                "Cross-validation in {folds} folds. Some labels come from a single recording, so stretches of its \
                 time were held out; new material may do worse."
            ),
            Self::Regions => {
                write!(out, "Only one image is labelled, so regions of it were held out; other images may do worse.")
            }
            Self::RegionsOfSeveral => write!(
                out,
                "A class is labelled in only one image, so regions of the images were held out; other images may do \
                 worse."
            ),
            Self::PaintedMap => write!(
                out,
                "The painted map was compared with your labels. It was made from the same images, so others may do \
                 worse."
            ),
        }
    }
}
