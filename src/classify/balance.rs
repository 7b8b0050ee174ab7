//! How much a rare class counts beside a common one.

use super::Examples;
use crate::Error;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = Error::unknown_name::<Self>)]
pub enum Balance {
    /// As suits the method.
    #[default]
    Auto,
    /// All classes count alike, which finds most of a rare one.
    Equal,
    /// Each example counts alike, which makes the fewest errors in all.
    Frequency,
}

impl Balance {
    /// The power of its frequency that a class counts by, given the method's own.
    pub(super) fn exponent(self, own: f32) -> f32 {
        match self {
            Self::Auto => own,
            Self::Equal => 0.0,
            Self::Frequency => 1.0,
        }
    }
}

/// Each class's share of the examples. One without any is taken to have one.
pub(super) fn frequencies(examples: &Examples) -> Vec<f32> {
    examples.by_class().iter().map(|members| members.len().max(1) as f32 / examples.len() as f32).collect()
}
