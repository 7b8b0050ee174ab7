//! Counts the bins of a band into one histogram for each cell.

use super::band::{Band, SLACK};
use crate::imaging::Plane;
use crate::labels::Cells;
use crate::math::{self, Matrix};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use std::ops::Range;

/// Bins that one SIMD sweep counts: with their constants, what sixteen registers hold.
const BINS_PER_SWEEP: usize = 5;

pub struct Tally<'a> {
    cells: &'a Cells,
    bins: usize,
    holes: Option<&'a Plane<bool>>,
    counts: Vec<u32>,
    column_counts: Vec<u8>,
}

impl<'a> Tally<'a> {
    pub fn new(cells: &'a Cells, bins: usize, holes: Option<&'a Plane<bool>>) -> Self {
        Self { cells, bins, holes, counts: vec![0; cells.count() * bins], column_counts: Vec::new() }
    }

    /// Each row of cells that meets the band, with the band's rows that lie in it.
    fn overlaps(&self, band: &Band) -> impl Iterator<Item = (usize, Range<usize>)> + use<'a> {
        let top = band.top;
        let end = band.top + band.rows;
        let first = self.cells.rows.partition_point(|rows| rows.end <= top);
        let meeting = self.cells.rows.iter().enumerate().skip(first).take_while(move |(_, rows)| rows.start < end);
        meeting.map(move |(index, rows)| (index, rows.start.max(top) - top..rows.end.min(end) - top))
    }

    pub fn add<T: Copy + Into<usize>>(&mut self, band: &Band, bins: &[T]) {
        let per_row = self.cells.columns.len() * self.bins;
        for (cell_row, rows) in self.overlaps(band) {
            let histograms = self.counts[cell_row * per_row..][..per_row].chunks_exact_mut(self.bins);
            for (histogram, columns) in histograms.zip(&self.cells.columns) {
                for y in rows.clone() {
                    let line = &bins[y * band.stride..][columns.clone()];
                    match self.holes {
                        None => {
                            // Four to a turn, as the loop itself costs a browser more than the counting.
                            let (fours, rest) = line.as_chunks::<4>();
                            fours.iter().for_each(|four| four.iter().for_each(|&bin| histogram[bin.into()] += 1));
                            rest.iter().for_each(|&bin| histogram[bin.into()] += 1);
                        }
                        Some(holes) => {
                            let pixels = line.iter().zip(&holes.row(band.top + y)[columns.clone()]);
                            pixels.for_each(|(&bin, &is_hole)| histogram[bin.into()] += u32::from(!is_hole));
                        }
                    }
                }
            }
        }
    }

    /// Like [`Self::add`], and several times faster where bins are few and cells tall. `bins` has [`SLACK`].
    pub fn add_bytes(&mut self, band: &Band, bins: &[u8]) {
        if self.holes.is_some() || self.cells.rows[0].len() < self.bins || self.cells.columns[0].len() < 12 {
            return self.add(band, bins);
        }
        let per_row = self.cells.columns.len() * self.bins;
        let width = band.stride.next_multiple_of(SLACK);
        self.column_counts.resize(self.bins.next_multiple_of(BINS_PER_SWEEP) * width, 0);
        for (cell_row, rows) in self.overlaps(band) {
            let lines = &bins[rows.start * band.stride..];
            let column_counts = &mut self.column_counts;
            let histograms = &mut self.counts[cell_row * per_row..][..per_row];
            dispatch!(Level::new(), simd => {
                count_columns(simd, lines, band.stride, rows.len(), column_counts, width);
                sum_columns(simd, column_counts, width, &self.cells.columns, histograms);
            });
        }
    }

    /// The counts in `bins` new bins, of which `table` names one for each present bin.
    pub fn merged(self, bins: usize, table: &[u16]) -> Self {
        let mut merged = Self::new(self.cells, bins, self.holes);
        for (sums, counts) in merged.counts.chunks_exact_mut(bins).zip(self.counts.chunks_exact(self.bins)) {
            table.iter().zip(counts).for_each(|(&bin, count)| sums[usize::from(bin)] += count);
        }
        merged
    }

    /// A row for each cell, summing to one. A cell of holes alone is all zeros.
    pub fn finish(self) -> Matrix {
        let mut shares = Vec::with_capacity(self.counts.len());
        for histogram in self.counts.chunks_exact(self.bins) {
            let total = histogram.iter().sum::<u32>().max(1) as f32;
            shares.extend(histogram.iter().map(|&count| count as i32 as f32 / total));
        }
        math::matrix(shares, self.bins)
    }
}

/// For each bin and each column of pixels, how many of the rows hold that bin there.
#[simd]
fn count_columns<S: Simd>(simd: S, lines: &[u8], stride: usize, rows: usize, out: &mut [u8], width: usize) {
    let lanes = S::u8s::LEN;
    for x in (0..stride).step_by(lanes) {
        for (sweep, out) in out.chunks_exact_mut(BINS_PER_SWEEP * width).enumerate() {
            let first = S::u8s::splat(simd, (sweep * BINS_PER_SWEEP) as u8);
            let wanted = [first, first + 1, first + 2, first + 3, first + 4];
            let mut counts = [S::i8s::splat(simd, 0); BINS_PER_SWEEP];
            for y in 0..rows {
                let found = S::u8s::from_slice(simd, &lines[y * stride + x..][..lanes]);
                for bin in 0..BINS_PER_SWEEP {
                    counts[bin] -= found.simd_eq(wanted[bin]).to_vector();
                }
            }
            for bin in 0..BINS_PER_SWEEP {
                counts[bin].cast_unsigned().store_slice(&mut out[bin * width + x..][..lanes]);
            }
        }
    }
}

#[simd]
fn sum_columns<S: Simd>(simd: S, column_counts: &[u8], width: usize, columns: &[Range<usize>], histograms: &mut [u32]) {
    let bins = histograms.len() / columns.len();
    for (histogram, columns) in histograms.chunks_exact_mut(bins).zip(columns) {
        for (count, of_bin) in histogram.iter_mut().zip(column_counts.chunks_exact(width)) {
            let (blocks, tail) = of_bin[columns.clone()].as_chunks::<16>();
            let mut sums = fearless_simd::u32x4::splat(simd, 0);
            for block in blocks {
                sums += fearless_simd::u8x16::from_slice(simd, block).pairwise_widening_add().pairwise_widening_add();
            }
            *count += sums.reduce_sum() + tail.iter().map(|&count| u32::from(count)).sum::<u32>();
        }
    }
}
