//! Where the values of a deep image lie in the intensity range, and whether a model has seen the like.

use crate::imaging::{IntensityRange, Picture, Samples};
use serde::{Deserialize, Serialize};

/// The darkest and the brightest values that count, short of dead and hot pixels.
const BULK: [f32; 2] = [0.005, 0.995];
/// Values are far outside the range once they are this share of it beyond an end.
const OVERSHOOT: f32 = 0.5;
/// Two bits more or fewer make values four times as large or small. Exposure alone seldom comes near that.
const GAIN: f32 = 3.5;
/// For a model that does not say how bright its images were: 12 bits in a range of 16 stay below this.
const DARK: f32 = 0.07;

/// In shares of the intensity range: 0 is its black, and 1 its white.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    pub low: f32,
    pub high: f32,
}

/// The exposures of the images that a model was trained on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaughtExposure {
    /// Over all of them.
    pub overall: Exposure,
    /// The `high` of the dimmest.
    pub least_high: f32,
}

impl Exposure {
    /// `None` at 8 bits, which always span their own range.
    pub(super) fn of(picture: &Picture, IntensityRange { black, white }: IntensityRange) -> Option<Self> {
        if matches!(picture.samples, Samples::U8(_)) {
            return None;
        }
        let [low, high] =
            picture.quantiles(BULK).map(|value| ((value - black) / (white - black)).clamp(f32::MIN, f32::MAX));
        Some(Self { low, high })
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Why a model's answer for such an image is not to be trusted, if it is not.
    pub fn warning(self, taught: Option<TaughtExposure>) -> Option<String> {
        let known = taught.map_or(Self { low: 0.0, high: 1.0 }, |taught| taught.overall);
        let least_high = taught.map_or(DARK, |taught| taught.least_high / GAIN);
        let is_brighter = known.high > 0.0 && self.high > GAIN * known.high;
        let side = if is_brighter || self.high > (1.0 + OVERSHOOT) * known.high.max(1.0) {
            "above"
        } else if self.low < known.low.min(0.0) - OVERSHOOT || least_high > 0.0 && self.high < least_high {
            "below"
        } else {
            return None;
        };
        Some(format!(
            "its values are far {side} the intensity range that the model was trained on; check its bit depth"
        ))
    }
}

impl TaughtExposure {
    pub fn of(exposures: impl IntoIterator<Item = Exposure>) -> Option<Self> {
        let each = exposures.into_iter().map(|exposure| Self { overall: exposure, least_high: exposure.high });
        each.reduce(|a, b| Self { overall: a.overall.union(b.overall), least_high: a.least_high.min(b.least_high) })
    }
}
