//! Gives a mask its sharp edges back, where smoothing or JPEG has blurred them.

use super::Plane;
use super::channels::is_grey;
use itertools::{Itertools, iproduct};
use std::collections::HashMap;

type Rgb = [u8; 3];

/// What is at least this bright is white, but for the ringing of JPEG.
const NEARLY_WHITE: u8 = 224;
/// A coloured tone that is darker than this cannot be told from ringing.
const MIN_TONE: u8 = 64;
/// JPEG keeps a flat area within this many levels.
const JPEG_NOISE: u8 = 4;
/// No more of a mask than this is on an edge.
const MAX_EDGE_SHARE: f32 = 0.35;
/// A blurred edge has at least this many shades, and this share of its pixels lie between their two neighbours. A thin
/// stroke has one shade, and is a ridge.
const MIN_SHADES: usize = 3;
const MIN_SLOPE_SHARE: f32 = 0.3;
/// Greys that are closer than this are class numbers, and not paint.
const MIN_GREY_GAP: u8 = 32;
/// Most of an edge is within this many pixels of a flat area.
const REACH: usize = 3;
const MIN_NEAR_SHARE: f32 = 0.8;
/// Marks a pixel that has none of the tones.
const EDGE: u8 = u8::MAX;

fn brightness(rgb: Rgb) -> u8 {
    rgb[0].max(rgb[1]).max(rgb[2])
}

/// Each inner pixel, with its neighbours across and down.
fn crosses<T: Copy>(plane: &Plane<T>) -> impl Iterator<Item = (T, [[T; 2]; 2])> {
    iproduct!(1..plane.height.saturating_sub(1), 1..plane.width.saturating_sub(1)).map(|(y, x)| {
        let across = [plane.at(x - 1, y), plane.at(x + 1, y)];
        (plane.at(x, y), [across, [plane.at(x, y - 1), plane.at(x, y + 1)]])
    })
}

/// Whether a grey mask has the shades just under white that blur and JPEG leave, even once it is saved as PNG.
pub fn has_ringing(mask: &Plane<Rgb>) -> bool {
    let shades = mask.data.iter().filter(|rgb| (NEARLY_WHITE..u8::MAX).contains(&rgb[0])).unique();
    is_grey(&mask.data) && shades.count() > MIN_SHADES
}

/// Black and one other tone, split half way, unless the mask has more tones.
pub fn two_tones(mask: &Plane<Rgb>) -> Option<Plane<Rgb>> {
    let levels = mask.map(brightness);
    let top = levels.data.iter().copied().max().filter(|&top| top >= MIN_TONE)?;
    let half = if top >= NEARLY_WHITE { 128 } else { top / 2 };
    let is_between = |level: u8| level.abs_diff(half) < half / 3 * 2;
    let between = levels.data.iter().filter(|&&level| is_between(level)).count();
    let is_flat = |&(level, around): &(u8, [[u8; 2]; 2])| {
        is_between(level) && around.as_flattened().iter().all(|other| other.abs_diff(level) <= JPEG_NOISE)
    };
    let has_third_tone = 5 * crosses(&levels).filter(is_flat).count() > between;
    if has_third_tone || between as f32 > MAX_EDGE_SHARE * levels.data.len() as f32 {
        return None;
    }

    let pure = |rgb: Rgb| rgb.map(|level| if level >= half { u8::MAX } else { 0 });
    let hues = mask.data.iter().copied().filter(|&rgb| brightness(rgb) >= half).counts_by(pure);
    let (&tone, &count) = hues.iter().max_by_key(|&(tone, count)| (count, tone))?;
    let is_one_hue = 10 * count >= 9 * hues.values().sum::<usize>();
    let is_sure = is_one_hue && (top >= NEARLY_WHITE || !is_grey(&[tone]));
    is_sure.then(|| levels.map(|level| if level >= half { tone } else { [0; 3] }))
}

/// If the mask has smoothed edges, the same with each of their pixels as the most similar flat area near it.
pub fn sharpened(mask: &Plane<Rgb>) -> Option<Plane<Rgb>> {
    let (mut tones, shades) = tones_and_shades(mask);
    let greys = tones.iter().copied().filter(|&tone| is_grey(&[tone]));
    let are_numbers = greys.tuple_windows().any(|(dark, light)| light[0] - dark[0] < MIN_GREY_GAP);
    if tones.is_empty() || tones.len() >= EDGE.into() || are_numbers || shades < MIN_SHADES.max(tones.len()) {
        return None;
    }
    let slots = mask.map(|rgb| tones.binary_search(&rgb).map_or(EDGE, |slot| slot as u8));
    let edges = slots.data.iter().filter(|&&slot| slot == EDGE).count() as f32;
    let is_on_slope = |&(rgb, around): &(Rgb, [[Rgb; 2]; 2])| {
        let is_blend = |&[a, b]: &[Rgb; 2]| {
            a != rgb && b != rgb && (0..3).all(|at| (a[at].min(b[at])..=a[at].max(b[at])).contains(&rgb[at]))
        };
        around.iter().any(is_blend) && tones.binary_search(&rgb).is_err()
    };
    let slopes = crosses(mask).filter(is_on_slope).count() as f32;
    if edges > MAX_EDGE_SHARE * mask.data.len() as f32 || slopes < MIN_SLOPE_SHARE * edges {
        return None;
    }

    // A thin white line is all edge, and has no flat area of its own.
    let is_thin = tones == [[0; 3]];
    if is_thin {
        tones.push(mask.data.iter().copied().max_by_key(|&rgb| brightness(rgb)).map(|top| top.map(stretched))?);
    }
    let mut near_flat = 0;
    let sharp = Plane::from_fn(mask.width, mask.height, |x, y| {
        let rgb = mask.at(x, y);
        if slots.at(x, y) != EDGE {
            return rgb;
        }
        let span = |at: usize, len: usize| at.saturating_sub(REACH)..len.min(at + REACH + 1);
        let window = iproduct!(span(y, mask.height), span(x, mask.width)).map(|(y, x)| slots.at(x, y));
        let near = nearest(rgb, window.filter(|&slot| slot != EDGE).map(|slot| tones[usize::from(slot)]));
        near_flat += usize::from(near.is_some());
        near.filter(|_| tones.len() > 2).or_else(|| nearest(rgb, tones.iter().copied())).unwrap_or(rgb)
    });
    (near_flat as f32 >= MIN_NEAR_SHARE * edges).then_some(sharp)
}

/// The level that a faint trace of paint had before it was blurred.
fn stretched(level: u8) -> u8 {
    if level == 0 { 0 } else { u8::MAX }
}

/// The colours that fill areas, in order, and how many others there are.
fn tones_and_shades(mask: &Plane<Rgb>) -> (Vec<Rgb>, usize) {
    let pixels = crosses(mask).map(|(rgb, around)| (rgb, around == [[rgb; 2]; 2]));
    let mut counts: HashMap<Rgb, [usize; 2]> = HashMap::new();
    for (len, (rgb, is_inside)) in pixels.dedup_with_count() {
        counts.entry(rgb).or_default()[usize::from(is_inside)] += len;
    }
    let fills_an_area = |(_, [rim, inside]): &(&Rgb, &[usize; 2])| 10 * inside >= *rim;
    let tones = counts.iter().filter(fills_an_area).map(|(&rgb, _)| rgb).sorted().collect_vec();
    let shades = counts.len() - tones.len();
    (tones, shades)
}

pub fn nearest(rgb: Rgb, tones: impl Iterator<Item = Rgb>) -> Option<Rgb> {
    tones.min_by_key(|tone| (0..3).map(|at| u32::from(tone[at].abs_diff(rgb[at])).pow(2)).sum::<u32>())
}
