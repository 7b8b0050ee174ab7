//! Cells such as `1 20 129 20` in Kaggle's tables: the first pixel of each run, counted from one, and its length.

use crate::{Result, ensure, error};
use itertools::Itertools;

/// The runs of one outline begin about a line apart, within this many pixels.
const SLANT: usize = 2;

pub fn parse(cell: &str) -> Result<Vec<[usize; 2]>> {
    if ["-1", "nan"].iter().any(|nothing| cell.eq_ignore_ascii_case(nothing)) {
        return Ok(Vec::new());
    }
    let number = |word: &str| word.parse().map_err(|_| error!("\"{word}\" is not the start or the length of a run"));
    let numbers: Vec<usize> = cell.split_whitespace().map(number).try_collect()?;
    let (runs, rest) = numbers.as_chunks();
    ensure!(rest.is_empty(), "the last run has no length");
    let from_zero = |&[start, len]: &[usize; 2]| Some([start.checked_sub(1)?, len]);
    runs.iter()
        .map(from_zero)
        .collect::<Option<_>>()
        .ok_or_else(|| error!("a run starts at 0, but pixels count from 1"))
}

/// Whether the runs of a table go down the columns, as is usual. They go along the rows only if their starts lie a row
/// apart more often than a column. Each list of runs comes with the size of its image.
pub fn go_down<'a>(all: impl Iterator<Item = (&'a [[usize; 2]], (usize, usize))>) -> bool {
    let mut lead = 0_i64;
    for (runs, (width, height)) in all {
        for (&[first, _], &[second, _]) in runs.iter().tuple_windows() {
            let is_apart = |line: usize| i64::from(second.abs_diff(first).abs_diff(line) <= SLANT);
            lead += is_apart(height) - is_apart(width);
        }
    }
    lead >= 0
}
