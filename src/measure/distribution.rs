//! How sizes are distributed: their percentiles, and the bins of a histogram.

use itertools::Itertools;

/// D10, D50 and D90.
pub const PERCENTS: [u8; 3] = [10, 50, 90];
const MAX_BINS: f64 = 32.0;
/// In bins. A value that is past an edge only by its rounding gets no bin of its own.
const SLACK: f64 = 1e-4;
/// Sizes that span more than this ratio get bins of equal ratio.
const LOGARITHMIC_FROM: f64 = 12.0;

/// The sizes below which each of [`PERCENTS`] of the objects lie, interpolated as NumPy does.
///
/// ```
/// assert_eq!(textonic::measure::distribution::percentiles(vec![30.0, 10.0, 20.0]), Some([12.0, 20.0, 28.0]));
/// ```
pub fn percentiles(mut sizes: Vec<f32>) -> Option<[f32; 3]> {
    let last = sizes.len().checked_sub(1)?;
    Some(PERCENTS.map(|percent| {
        let rank = f64::from(percent) * last as f64 / 100.0;
        let (_, &mut below, above) = sizes.select_nth_unstable_by(rank as usize, f32::total_cmp);
        let next = above.iter().copied().reduce(f32::min).unwrap_or(below);
        (f64::from(below) + rank.fract() * f64::from(next - below)) as f32
    }))
}

/// The least of 1, 2 and 5 times a power of ten that is not below the value.
pub fn round_step(value: f64) -> f64 {
    let power = 10_f64.powi(value.log10().floor() as i32);
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= value).unwrap_or(10.0 * power)
}

/// Bins of equal width or of equal ratio, with round edges.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    /// One more than there are bins. A bin has its lower edge, and the outermost also what lies beyond them.
    pub edges: Vec<f32>,
    pub is_logarithmic: bool,
}

impl Bins {
    /// `None` without values. Only sizes `may_be_logarithmic`, and not angles or shares.
    pub fn of(values: &[f32], may_be_logarithmic: bool) -> Option<Self> {
        let (least, most) = values.iter().copied().map(f64::from).minmax().into_option()?;
        let least_size = values.iter().copied().filter(|&value| value > 0.0).reduce(f32::min).map_or(most, f64::from);
        let is_logarithmic = may_be_logarithmic && most > LOGARITHMIC_FROM * least_size;
        let (least, most) = if is_logarithmic { (least_size.log10(), most.log10()) } else { (least, most) };
        let span = if most > least { most - least } else { most.max(f64::from(f32::EPSILON)) };
        let step = round_step(span / MAX_BINS);
        let first = (least / step + SLACK).floor() as i64;
        let last = ((most / step - SLACK).ceil() as i64).max(first + 1);
        let edge =
            |index: i64| if is_logarithmic { 10_f64.powf(index as f64 * step) } else { index as f64 * step } as f32;
        Some(Self { edges: (first..=last).map(edge).collect(), is_logarithmic })
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn index(&self, value: f32) -> usize {
        self.edges[1..self.count()].partition_point(|&edge| edge <= value)
    }

    /// Where the value is on the axis, from 0 to 1.
    pub fn place(&self, value: f32) -> f32 {
        let along = |value: f32| if self.is_logarithmic { value.ln() } else { value };
        let start = along(self.edges[0]);
        ((along(value) - start) / (along(self.edges[self.count()]) - start)).clamp(0.0, 1.0)
    }

    /// A few round values along the axis.
    pub fn ticks(&self) -> Vec<f32> {
        let [first, last] = [self.edges[0], self.edges[self.count()]].map(f64::from);
        let candidates: Vec<f64> = if self.is_logarithmic {
            let decades = (last / first).log10();
            let factors: &[f64] = if decades > 2.7 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = (first.log10().floor() as i32..=last.log10().ceil() as i32).step_by(1 + decades as usize / 7);
            powers.flat_map(|power| factors.iter().map(move |factor| factor * 10_f64.powi(power))).collect()
        } else {
            let step = round_step((last - first) / 7.0);
            ((first / step) as i64..=(last / step).ceil() as i64).map(|index| index as f64 * step).collect()
        };
        let axis = self.edges[0]..=self.edges[self.count()];
        candidates.into_iter().map(|tick| tick as f32).filter(|tick| axis.contains(tick)).collect()
    }
}
