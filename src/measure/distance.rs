//! The exact Euclidean distance transform (Felzenszwalb and Huttenlocher 2012).

use super::runs::{Padded, Run};

/// A distance counts in steps, of which a pixel has this many.
pub const STEPS: u16 = 8;
/// In pixels: more than any disc within the limit on pixels has, and within a `u16` of steps.
const FARTHEST: u16 = 8000;

/// For each pixel of the runs, how far the nearest other pixel of the image is. The plane is [`Padded`].
pub fn from_background(runs: &[Run], size: (usize, usize)) -> Vec<u16> {
    let (width, _) = size;
    let padded = Padded::new(size);
    let stride = padded.stride;
    let mut plane = vec![0_u16; padded.len];
    // Nothing is known of what lies beyond the image, so it is no background.
    plane[..stride].fill(FARTHEST);
    plane[padded.len - stride..].fill(FARTHEST);
    for at in runs.iter().flat_map(|&run| padded.span(run)) {
        plane[at] = FARTHEST.min(plane[at - stride] + 1);
    }
    for at in runs.iter().rev().flat_map(|&run| padded.span(run)) {
        plane[at] = plane[at].min(plane[at + stride] + 1);
    }
    plane[..stride].fill(0);
    plane[padded.len - stride..].fill(0);

    let mut envelope = Vec::new();
    for &run in runs {
        let span = padded.span(run);
        let first = span.start - usize::from(run.start > 0);
        let end = span.end + usize::from((run.end as usize) < width);
        along_row(&mut plane[first..end], &mut envelope);
    }
    plane
}

/// The squared distance from one pixel's nearest background in its column, along the row.
struct Parabola {
    x: f64,
    floor: f64,
    /// From where it is the lowest.
    from: f64,
}

/// Turns the distances along the columns, in pixels, into the true ones, in steps.
fn along_row(row: &mut [u16], envelope: &mut Vec<Parabola>) {
    envelope.clear();
    for (x, &down) in row.iter().enumerate() {
        let mut own = Parabola { x: x as f64, floor: f64::from(down).powi(2), from: f64::MIN };
        while let Some(last) = envelope.last() {
            own.from = (own.floor - last.floor) / (2.0 * (own.x - last.x)) + (own.x + last.x) / 2.0;
            if own.from > last.from {
                break;
            }
            envelope.pop();
        }
        envelope.push(own);
    }
    let mut lowest = 0;
    for (x, value) in row.iter_mut().enumerate() {
        while envelope.get(lowest + 1).is_some_and(|next| next.from < x as f64) {
            lowest += 1;
        }
        let squared = (x as f64 - envelope[lowest].x).powi(2) + envelope[lowest].floor;
        *value = ((squared as f32).sqrt() * f32::from(STEPS) + 0.5) as u16;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imaging::Mask;
    use crate::math::Random;
    use itertools::iproduct;

    #[test]
    fn distances_are_those_to_the_nearest_background_pixel() {
        let mut random = Random::new(1);
        for (width, height, rarity) in iproduct!([1, 7, 30], [1, 23], [3, 40]) {
            let mask = Mask::from_fn(width, height, |x, y| u8::from(x + y > 0 && random.below(rarity) > 0));
            let runs = super::super::runs::of_ids(&mask, &[1]).remove(0);
            let plane = from_background(&runs, (width, height));
            for (y, x) in iproduct!(0..height, 0..width) {
                let others = iproduct!(0..height, 0..width).filter(|&(row, column)| mask.at(column, row) == 0);
                let squares = others.map(|(row, column)| row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2));
                let expected = ((squares.min().unwrap() as f32).sqrt() * f32::from(STEPS)).round() as u16;
                assert_eq!(plane[(y + 1) * (width + 2) + x + 1], expected, "{width}x{height} at {x},{y}");
            }
        }
    }
}
