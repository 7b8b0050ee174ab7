//! The four dissimilarities, for one pair of rows.
//!
//! All are on the scale of a squared length: Euclidean and Hellinger are left squared, and log-likelihood has the
//! sample's own entropy taken off (the Kullback-Leibler form), which ranks models alike and is zero for a match.

use super::{Matrix, View, owned};
use crate::{Result, ensure};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// The share that an empty bin is given, since the logarithm of zero is infinite.
const EMPTY_BIN: f32 = 1e-6;
/// Added to chi-squared's denominator, so that two empty bins give zero and not NaN.
const CHI_SQUARED_EPSILON: f32 = 1e-20;

#[inline(always)]
pub(super) fn at_least_empty(share: f32) -> f32 {
    if share > EMPTY_BIN { share } else { EMPTY_BIN }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Distance {
    #[strum(serialize = "loglik")]
    LogLikelihood,
    #[strum(serialize = "chi2")]
    ChiSquared,
    #[default]
    Euclidean,
    Hellinger,
}

impl Distance {
    /// Graphs and kernels need symmetry. Chi-squared is log-likelihood's symmetric second-order form.
    pub fn symmetric(self) -> Self {
        if self == Self::LogLikelihood { Self::ChiSquared } else { self }
    }

    /// Refuses values that this distance is not defined for.
    pub fn check(self, values: View) -> Result<()> {
        ensure!(values.iter().all(|value| value.is_finite()), "the values hold NaN or infinity");
        ensure!(
            self == Self::Euclidean || values.iter().all(|&value| value >= 0.0),
            "the {self} distance compares histograms, and these values are negative in places; use euclidean"
        );
        Ok(())
    }

    /// Rows in a space whose squared Euclidean distances equal this distance, or for chi-squared stay below it.
    pub fn embed(self, values: View) -> Matrix {
        let mut embedded = owned(values);
        if self != Self::Euclidean {
            embedded.mapv_inplace(|value| value.max(0.0).sqrt());
        }
        embedded
    }

    /// The distance of one pair. [`References`](super::References) is much faster for many.
    ///
    /// ```
    /// use textonic::math::Distance;
    ///
    /// assert_eq!(Distance::Euclidean.between(&[0.0, 3.0], &[4.0, 0.0]), 25.0);
    /// assert_eq!(Distance::ChiSquared.between(&[0.75, 0.25], &[0.25, 0.75]), 0.5);
    /// ```
    #[inline]
    pub fn between(self, sample: &[f32], model: &[f32]) -> f32 {
        match self {
            Self::LogLikelihood => {
                let ratio = |(s, m): (&f32, &f32)| at_least_empty(*s) / at_least_empty(*m);
                let mut logs: Vec<f32> = sample.iter().zip(model).map(ratio).collect();
                super::logarithms(&mut logs);
                ndarray::aview1(sample).dot(&ndarray::aview1(&logs)).max(0.0)
            }
            _ => dispatch!(Level::new(), simd => pair(simd, self, sample, model)),
        }
    }
}

#[simd]
fn pair<S: Simd>(simd: S, distance: Distance, sample: &[f32], model: &[f32]) -> f32 {
    let (a, a_tail) = sample.as_chunks::<8>();
    let (b, b_tail) = model.as_chunks::<8>();
    let padded = |tail: &[f32]| std::array::from_fn::<f32, 8, _>(|lane| tail.get(lane).copied().unwrap_or(0.0));
    let tails = [(&padded(a_tail), &padded(b_tail))];
    let mut sum = f32x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b).chain(tails) {
        let a = f32x8::from_slice(simd, a);
        let b = f32x8::from_slice(simd, b);
        sum += match distance {
            Distance::ChiSquared => (a - b) * (a - b) / (a + b + CHI_SQUARED_EPSILON),
            Distance::Hellinger => (a.sqrt() - b.sqrt()) * (a.sqrt() - b.sqrt()),
            _ => (a - b) * (a - b),
        };
    }
    sum.reduce_sum()
}

/// A row that a search found, and its distance from the query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub index: u32,
    pub distance: f32,
}
