//! What training decided or found, for the person to know.

use crate::model::PixelStage;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    PaintedMapIsClassifier,
    /// Whether a patch's place in its image counts, and the number of held-out groups that this was judged by.
    Position {
        is_used: bool,
        held_out: usize,
    },
    ColourIsUsed,
    /// The percentage that single pixels count for beside patches, and whether exposure is evened out for them.
    Pixels {
        percent: u32,
        is_levelled: bool,
    },
    /// The names of the classes that have no label.
    NeverPredicted(Vec<String>),
    OnlyOneClass,
}

impl Decision {
    pub(super) fn of_pixel_stage(stage: &PixelStage) -> Self {
        Self::Pixels { percent: (100.0 * stage.weight).round() as u32, is_levelled: stage.levelling.is_some() }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PaintedMapIsClassifier => write!(out, "The painted map is the classifier."),
            Self::Position { is_used, held_out } => {
                let verdict = if *is_used { "used" } else { "not used" };
                write!(out, "Position in the image is {verdict}, judging by {held_out} held-out images.")
            }
            Self::ColourIsUsed => write!(out, "Colour is used, as it removes errors on held-out images."),
            Self::Pixels { percent, is_levelled } => {
                let exposure = if *is_levelled { " Each image's exposure is evened out." } else { "" };
                write!(out, "Masks are drawn pixel by pixel, which counts for {percent}% beside the patches.{exposure}")
            }
            Self::NeverPredicted(names) => {
                write!(out, "Never predicted, as nothing is labelled with them: {}.", names.join(", "))
            }
            Self::OnlyOneClass => write!(
                out,
                "With one class, the model only tells known from unknown. Label a second class to tell them apart."
            ),
        }
    }
}
