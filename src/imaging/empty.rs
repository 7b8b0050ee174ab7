//! Pixels without data: transparent ones, those with a map's no-data value, and NaN.

use super::picture::{at_any_depth, at_same_depth, is_present};
use super::{Picture, Plane, Samples, mirror};
use std::borrow::Cow;
use std::ops::Range;

/// The distance of an empty pixel that has no value yet.
const UNFILLED: u32 = u32::MAX;

impl Picture {
    /// Those that the file marks, and those in which a channel is not a number. `None` if there are none.
    pub fn empty_pixels(&self) -> Option<Cow<'_, Plane<bool>>> {
        match &self.samples {
            // Unlike `any`, this does not stop early, which lets the compiler vectorise it.
            Samples::F32(values) if values.iter().fold(false, |found, &value| found | !is_present(value)) => {
                let is_marked = |at: usize| self.empty.as_ref().is_some_and(|empty| empty.data[at]);
                let is_empty = |(at, pixel): (usize, &[f32])| is_marked(at) || !pixel.iter().copied().all(is_present);
                let data = values.chunks_exact(self.channels).enumerate().map(is_empty).collect();
                Some(Cow::Owned(Plane { width: self.width, height: self.height, data }))
            }
            _ => self.empty.as_ref().map(Cow::Borrowed),
        }
    }

    /// Adds to the empty pixels.
    pub fn mark_empty(&mut self, more: Plane<bool>) {
        match &mut self.empty {
            Some(empty) => empty.data.iter_mut().zip(more.data).for_each(|(is_empty, more)| *is_empty |= more),
            None => self.empty = Some(more).filter(|more| more.data.contains(&true)),
        }
    }

    /// The pixels at which all these channels pass the test.
    pub(super) fn pixels_where(&self, test: impl Fn(f32) -> bool, channels: Range<usize>) -> Plane<bool> {
        let data = at_any_depth!(&self.samples, values => passing(values, self.channels, channels, test));
        Plane { width: self.width, height: self.height, data }
    }

    /// Takes that channel out as alpha. Where it is zero, pixels are empty.
    pub(super) fn with_alpha(self, alpha: usize) -> Self {
        let others: Vec<usize> = (0..self.channels).filter(|&channel| channel != alpha).collect();
        let mut picture = self.select(&others);
        let is_opaque = at_any_depth!(&self.samples, values => is_never_zero(values, self.channels, alpha));
        if !is_opaque {
            let clear = self.pixels_where(|value| value == 0.0, alpha..alpha + 1);
            // Alpha that is zero all over a picture which is not blank was never set.
            if clear.data.contains(&false) || super::mask::flat_share(&picture) == 1.0 {
                picture.mark_empty(clear);
            }
        }
        picture
    }

    /// The values of the pixels that are not marked as empty.
    pub(super) fn unmarked_samples(&self) -> Cow<'_, Samples> {
        let Some(empty) = &self.empty else { return Cow::Borrowed(&self.samples) };
        Cow::Owned(at_same_depth!(&self.samples, values => {
            let pixels = values.chunks_exact(self.channels).zip(&empty.data);
            pixels.filter(|(_, is_empty)| !**is_empty).flat_map(|(pixel, _)| pixel).copied().collect()
        }))
    }

    /// With the nearest data mirrored into the empty pixels, as it is beyond an image's border. No filter then sees an
    /// edge there, or what the file held. All of them are marked.
    pub fn filled(picture: Cow<'_, Self>) -> Cow<'_, Self> {
        let Some(empty) = picture.empty_pixels().map(Cow::into_owned) else { return picture };
        let mut filled = picture.into_owned();
        at_any_depth!(&mut filled.samples, values => fill(values, filled.channels, &empty));
        Cow::Owned(Self { empty: Some(empty), ..filled })
    }

    /// As it is displayed: [`Self::to_bytes`], with empty pixels black.
    pub fn to_shown_bytes(&self, range: Option<super::IntensityRange>) -> Vec<u8> {
        let mut bytes = self.to_bytes(range);
        if let Some(empty) = &self.empty {
            let pixels = bytes.chunks_exact_mut(self.channels).zip(&empty.data);
            pixels.filter(|(_, is_empty)| **is_empty).for_each(|(pixel, _)| pixel.fill(0));
        }
        bytes
    }
}

fn passing<T: Copy + Into<f32>>(
    values: &[T],
    step: usize,
    channels: Range<usize>,
    test: impl Fn(f32) -> bool,
) -> Vec<bool> {
    values.chunks_exact(step).map(|pixel| pixel[channels.clone()].iter().all(|&value| test(value.into()))).collect()
}

fn is_never_zero<T: Copy + Default + PartialEq>(values: &[T], step: usize, channel: usize) -> bool {
    let is_set = |all: bool, value: T| all & (value != T::default());
    match (step, channel) {
        // Every frame of a camera comes this way, and with a fixed step the loop is vectorised.
        (4, 3) => values.as_chunks::<4>().0.iter().map(|pixel| pixel[3]).fold(true, is_set),
        _ => values[channel..].iter().step_by(step).copied().fold(true, is_set),
    }
}

fn fill<T: Copy + Default>(values: &mut [T], channels: usize, empty: &Plane<bool>) {
    for (pixel, _) in values.chunks_exact_mut(channels).zip(&empty.data).filter(|(_, is_empty)| **is_empty) {
        pixel.fill(T::default());
    }
    let mut copy = |from: usize, to: usize| values.copy_within(from * channels..(from + 1) * channels, to * channels);
    let mut distances = empty.map(|is_empty| if is_empty { UNFILLED } else { 0 });
    // A corner has no data in its row or its column until those beside it are filled.
    for _ in 0..2 {
        for y in 0..empty.height {
            fill_line(&mut distances.data, y * empty.width, 1, empty.width, &mut copy);
        }
        for x in 0..empty.width {
            fill_line(&mut distances.data, x, empty.width, empty.height, &mut copy);
        }
        if !distances.data.contains(&UNFILLED) {
            return;
        }
        distances = distances.map(|distance| if distance == UNFILLED { UNFILLED } else { 0 });
    }
}

/// Mirrors each stretch of data on a row or a column into the gaps beside it, where no other data is nearer.
fn fill_line(distances: &mut [u32], first: usize, step: usize, len: usize, copy: &mut dyn FnMut(usize, usize)) {
    let pixel = |at: usize| first + at * step;
    let is_gap: Vec<bool> = (0..len).map(|at| distances[pixel(at)] > 0).collect();
    let mut end = 0;
    for run in is_gap.chunk_by(|a, b| a == b) {
        let start = end;
        end += run.len();
        if run[0] {
            continue;
        }
        let before = (0..start).rev().take_while(|&at| is_gap[at]).zip(1..);
        let after = (end..len).take_while(|&at| is_gap[at]).zip(1..);
        for (at, distance) in before.chain(after) {
            if distance < distances[pixel(at)] {
                distances[pixel(at)] = distance;
                copy(pixel(start + mirror(at as isize - start as isize, run.len())), pixel(at));
            }
        }
    }
}
