//! Many classes from two-class contests: the coding matrix, and decoding by it (Eq. 4 to 7).

use crate::math::{self, Matrix};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Coding {
    #[default]
    OneAgainstOne,
    OneAgainstAll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Decoding {
    /// Platt scaling, then pairwise coupling (Eq. 15, 16).
    #[default]
    Probability,
    /// Signs alone (Eq. 5).
    Hamming,
    /// Hinge losses (Eq. 7).
    Loss,
}

/// One column of the coding matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Contest {
    pub(super) positive: u16,
    /// `None` stands for all other classes.
    pub(super) negative: Option<u16>,
}

impl Contest {
    pub(super) fn all(coding: Coding, classes: usize) -> Vec<Self> {
        let classes = classes as u16;
        let pairs = (0..classes).flat_map(|a| (a + 1..classes).map(move |b| Self { positive: a, negative: Some(b) }));
        match coding {
            Coding::OneAgainstOne => pairs.collect(),
            Coding::OneAgainstAll => (0..classes).map(|positive| Self { positive, negative: None }).collect(),
        }
    }

    pub(super) fn sides(self, classes: usize) -> impl Iterator<Item = (usize, f32)> {
        let rivals =
            self.negative.map_or(0..classes as u16, |one| one..one + 1).filter(move |&class| class != self.positive);
        std::iter::once((self.positive.into(), 1.0)).chain(rivals.map(|class| (class.into(), -1.0)))
    }
}

/// For each sample and class, minus the distance from the decisions to the class's row of the coding matrix.
pub(super) fn agreement(contests: &[Contest], classes: usize, decisions: &Matrix, decoding: Decoding) -> Matrix {
    let mut scores = Matrix::zeros((decisions.nrows(), classes));
    for (scores, decisions) in math::rows_mut(&mut scores).zip(math::rows(decisions)) {
        for (contest, decision) in contests.iter().zip(decisions) {
            for (class, sign) in contest.sides(classes) {
                let margin = sign * decision;
                scores[class] -=
                    if decoding == Decoding::Hamming { f32::from(margin <= 0.0) } else { (1.0 - margin).max(0.0) };
            }
        }
    }
    scores
}

/// The contests that each class takes part in.
pub(super) fn entries(contests: &[Contest], classes: usize) -> Vec<Vec<usize>> {
    let mut entries = vec![Vec::new(); classes];
    for (index, contest) in contests.iter().enumerate() {
        contest.sides(classes).for_each(|(class, _)| entries[class].push(index));
    }
    entries
}
