//! The limit that a share of unseen good parts will exceed.

use super::Calibration;
use crate::{Error, Result, error};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// Scores are divided by the limit, and those of identical images are nearly zero.
const MIN_LIMIT: f32 = 0.02;

/// The share of good parts that may fail, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FalseAlarms(f32);

impl Default for FalseAlarms {
    fn default() -> Self {
        Self(5.0)
    }
}

impl FalseAlarms {
    pub const PERCENTS: RangeInclusive<f32> = 0.1..=25.0;

    pub fn new(percent: f32) -> Result<Self> {
        let refusal = || error!("false alarms must be from {} to {}%", Self::PERCENTS.start(), Self::PERCENTS.end());
        Self::PERCENTS.contains(&percent).then_some(Self(percent)).ok_or_else(refusal)
    }

    pub fn percent(self) -> f32 {
        self.0
    }
}

impl std::str::FromStr for FalseAlarms {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text.trim_end_matches('%').trim().parse().map_err(|_| error!("give a percentage, such as 5"))?)
    }
}

/// A new good part is as likely to rank anywhere among the held-out ones, so the limit is the score of a rank. Where they
/// are too few to reach that rank, it is extrapolated as for log-normal scores.
pub fn limit_for(calibration: &Calibration, false_alarms: FalseAlarms) -> f32 {
    let share = false_alarms.percent() / 100.0;
    let mut scores = calibration.scores.clone();
    scores.sort_by(f32::total_cmp);
    let rank = ((scores.len() + 1) as f32 * (1.0 - share)).ceil() as usize;
    let extrapolated = || {
        let logs = ndarray::Array1::from_iter(scores.iter().map(|score| score.max(MIN_LIMIT).ln()));
        let groups = calibration.groups.min(scores.len()) as f32;
        let reach = student_quantile(share, groups - 1.0) * (1.0 + 1.0 / groups).sqrt();
        (logs.mean().unwrap_or(0.0) + reach * logs.std(1.0)).exp().max(scores[scores.len() - 1])
    };
    scores.get(rank - 1).copied().unwrap_or_else(extrapolated).max(MIN_LIMIT)
}

/// What Student's t exceeds with that chance: Tukey's approximation of the normal quantile, and Fisher's first term.
fn student_quantile(chance: f32, freedom: f32) -> f32 {
    let normal = 4.91 * ((1.0 - chance).powf(0.14) - chance.powf(0.14));
    normal * (1.0 + (normal * normal + 1.0) / (4.0 * freedom))
}
