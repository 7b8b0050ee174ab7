//! The mode, ranks and quantiles of a list.

use itertools::Itertools;
use std::cmp::Reverse;
use std::hash::Hash;

/// The most frequent item; of equally frequent ones, the least.
///
/// ```
/// assert_eq!(textonic::math::majority([3, 2, 3, 2, 1]), Some(2));
/// ```
pub fn majority<T: Ord + Copy + Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let counts = items.into_iter().counts();
    counts.into_iter().max_by_key(|&(item, count)| (count, Reverse(item))).map(|(item, _)| item)
}

/// Indices from the least key to the greatest, with ties in their first order: a stable `argsort`.
///
/// ```
/// assert_eq!(textonic::math::order(&[0.5, -1.0, 0.5, 0.0]), [1, 3, 0, 2]);
/// ```
pub fn order(keys: &[f32]) -> Vec<usize> {
    // Each key moves with its index, since looking it up would miss the cache on long lists.
    let mut entries: Vec<(usize, f32)> = keys.iter().copied().enumerate().collect();
    entries.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    entries.into_iter().map(|(index, _)| index).collect()
}

/// The value below which `share` of the values lie. It is the one of nearest rank, and never interpolated.
///
/// ```
/// assert_eq!(textonic::math::quantile(vec![9.0, 1.0, 4.0], 0.5), Some(4.0));
/// assert_eq!(textonic::math::quantile(Vec::new(), 0.5), None);
/// ```
pub fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    let last = values.len().checked_sub(1)?;
    let rank = (share * last as f32).round() as usize;
    let (_, value, _) = values.select_nth_unstable_by(rank, f32::total_cmp);
    Some(*value)
}
