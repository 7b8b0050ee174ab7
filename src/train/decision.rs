//! What training decided or found, for the person to know.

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
    /// The names of the classes that have no label.
    NeverPredicted(Vec<String>),
    OnlyOneClass,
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
