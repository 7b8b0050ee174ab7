//! The shares of classes over many images: their spread, and their correction for the classifier's errors.

/// Of a 95% interval, in standard errors.
const NORMAL_QUANTILE: f64 = 1.96;
/// An error that `n` answers did not show can still have a share of this over `n`, at 95%.
const RULE_OF_THREE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation, which takes two values.
    pub deviation: Option<f64>,
}

impl Spread {
    /// ```
    /// let spread = textonic::measure::shares::Spread::of(&[2.0, 4.0, 6.0]).unwrap();
    /// assert_eq!((spread.mean, spread.deviation), (4.0, Some(2.0)));
    /// ```
    pub fn of(values: &[f64]) -> Option<Self> {
        let freedom = values.len().checked_sub(1)?;
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Some(Self { mean, deviation: (freedom > 0).then(|| (squares / freedom as f64).sqrt()) })
    }
}

/// A random place, with the indices of its class in the mask and in truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CheckedPoint {
    pub mapped: usize,
    pub actual: usize,
    /// The area that it stands for, in any unit.
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CorrectedShare {
    pub share: f64,
    pub standard_error: f64,
    /// The ends of its 95% confidence interval.
    pub low: f64,
    pub high: f64,
}

/// Each class's true share, by the estimator of Olofsson et al. (2014, equations 9 and 10), with the mapped classes as
/// strata. `mapped` has the area that the model gave to each class, and `known` that which the person labelled.
///
/// The paper's interval has no width where a few answers all agree, so it is widened to the rule of three. A class with
/// fewer than two answers counts as mapped, and all its area is in doubt.
pub fn corrected(mapped: &[f64], known: &[f64], points: &[CheckedPoint]) -> Vec<CorrectedShare> {
    let total: f64 = mapped.iter().chain(known).sum();
    let strata: Vec<Vec<&CheckedPoint>> =
        (0..mapped.len()).map(|class| points.iter().filter(|point| point.mapped == class).collect()).collect();
    let least_margin = RULE_OF_THREE / points.len().max(1) as f64 * mapped.iter().sum::<f64>() / total;
    let estimate = |class: usize| {
        let mut share = known[class] / total;
        let mut variance = 0.0;
        let mut may_lose = 0.0;
        let mut may_gain = 0.0;
        for (stratum, points) in strata.iter().enumerate() {
            let size = mapped[stratum] / total;
            if points.len() >= 2 {
                let weight: f64 = points.iter().map(|point| point.weight).sum();
                let own = points.iter().filter(|point| point.actual == class).map(|point| point.weight).sum::<f64>();
                let proportion = own / weight;
                // Unequal weights make the answers count as fewer (Kish 1965).
                let count = weight.powi(2) / points.iter().map(|point| point.weight.powi(2)).sum::<f64>();
                share += size * proportion;
                variance += size.powi(2) * proportion * (1.0 - proportion) / (count - 1.0);
            } else if stratum == class {
                share += size;
                may_lose += size;
            } else {
                may_gain += size;
            }
        }
        let standard_error = variance.sqrt();
        let margin = least_margin.max(NORMAL_QUANTILE * standard_error);
        let low = (share - margin - may_lose).max(known[class] / total);
        CorrectedShare { share, standard_error, low, high: (share + margin + may_gain).min(1.0) }
    };
    (0..mapped.len()).map(estimate).collect()
}
