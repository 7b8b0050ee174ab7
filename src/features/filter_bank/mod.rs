//! Features of single pixels: filter responses and local LBP on a Gaussian pyramid.
//!
//! Each is kept at the coarsest level that resolves it, and is interpolated from there, so all the wide ones together cost
//! less than the finest. None has a direction, and only the grey values depend on how bright the image is.

mod learned;
mod neighbourhood;
pub mod planes;
mod source;

pub use learned::Learned;
pub use source::{Brightness, MARGIN, PixelSource, Tile};

use crate::imaging::Plane;
use crate::math;
use neighbourhood::{Neighbourhoods, anisotropy, compress};
use planes::{Taps, blurred, combined, doubled, halved};
use std::ops::Range;

/// Model files name it, so any change to what is computed here needs a new one beside the old.
pub const VERSION: u32 = 1;
/// Level `n` has a value for every `2^n` pixels each way, and a sigma of 0.7, 1.7, 3.5, 7, 14 or 28 pixels.
pub const LEVELS: usize = 6;
/// The sides of a tile are multiples of this, so that every level halves the one before it.
pub const ALIGNMENT: usize = 1 << (LEVELS - 1);
/// A first guess at the classes is made at this level, from it and the coarser ones.
pub const COARSE: usize = 2;
/// Wider patterns are no longer local.
const PATTERN_LEVELS: usize = 3;
/// Each of the finest levels is compared with the one this much coarser.
const CONTRAST_STEP: usize = 3;
/// The levels at which it counts whether a guessed class forms lines.
const SHAPED_CONTEXT: Range<usize> = COARSE..4;

/// The features of a tile, level by level. The first of each level is the grey value.
pub struct Responses {
    pub levels: [Vec<Plane<f32>>; LEVELS],
    /// Among the features of their level.
    tokens: Range<usize>,
}

impl Responses {
    /// `colours` are how far each further channel lies from the grey.
    fn new(grey: Plane<f32>, mut colours: Vec<Plane<f32>>) -> Self {
        let mut smooth = vec![blurred(&grey)];
        let mut finer = halved(&grey);
        for level in 1..LEVELS {
            smooth.push(blurred(&finer));
            if level + 1 < LEVELS {
                finer = halved(&finer);
            }
        }

        let mut levels: [Vec<Plane<f32>>; LEVELS] = Default::default();
        for level in 0..LEVELS {
            let own = &smooth[level];
            if let Some(wide) = smooth.get(level + CONTRAST_STEP) {
                let wide = (1..CONTRAST_STEP).fold(doubled(wide), |wide, _| doubled(&wide));
                levels[level].push(combined(wide, own, |wide, own| compress(own - wide)));
            }
            // Colour is seldom resolved to the pixel, by cameras or by JPEG.
            for colour in colours.iter_mut().filter(|_| level > 0) {
                *colour = halved(colour);
                levels[level].push(blurred(colour).map(compress));
            }
            add_neighbourhoods(&mut levels, level, Neighbourhoods::of(own, if level == 0 { &grey } else { own }));
        }
        for (planes, grey) in levels.iter_mut().zip(smooth) {
            planes.insert(0, grey);
        }
        Self { levels, tokens: 0..0 }
    }

    /// Those of a blank tile, which tell how many there are.
    pub fn blank(colours: usize) -> Self {
        let plane = Plane::filled(ALIGNMENT, ALIGNMENT, 0.0);
        Self::new(plane.clone(), vec![plane; colours])
    }

    /// The level of each feature, from the `finest` level on.
    pub fn feature_levels(&self, finest: usize) -> Vec<usize> {
        (finest..LEVELS).flat_map(|level| std::iter::repeat_n(level, self.levels[level].len())).collect()
    }

    /// The index of each grey value among all the features.
    pub fn grey_columns(&self) -> [usize; LEVELS] {
        std::array::from_fn(|level| self.levels[..level].iter().map(Vec::len).sum())
    }

    /// The index of the finest level's contrast with its surroundings, which a thin structure stands out in.
    pub const FINE_CONTRAST: usize = 1;

    /// For a blank tile, as many features as the tokens have along these axes.
    pub fn with_blank_tokens(mut self, axes: Option<&math::Matrix>) -> Self {
        self.add_tokens(vec![self.levels[learned::LEVEL][0].clone(); axes.map_or(0, math::Matrix::nrows)]);
        self
    }

    fn add_tokens(&mut self, planes: Vec<Plane<f32>>) {
        let level = &mut self.levels[learned::LEVEL];
        self.tokens = level.len()..level.len() + planes.len();
        level.extend(planes);
    }

    /// Which of all the features are the network's tokens.
    pub fn token_columns(&self) -> Range<usize> {
        let before = self.grey_columns()[learned::LEVEL];
        before + self.tokens.start..before + self.tokens.end
    }

    /// Adds how much of each class lies around, from the `scores` of a first guess at the [`COARSE`] level.
    pub fn add_context(&mut self, scores: Vec<Plane<f32>>) {
        for mut shares in softmax(scores) {
            for level in COARSE..LEVELS {
                if level > COARSE {
                    shares = halved(&shares);
                }
                let smooth = blurred(&shares);
                self.levels[level].push(smooth.map(f32::sqrt));
                if SHAPED_CONTEXT.contains(&level) {
                    self.levels[level].push(anisotropy(&smooth));
                }
            }
        }
    }

    /// For a blank tile, as many features as the context of that many classes has.
    pub fn add_blank_context(&mut self, classes: usize) {
        self.add_context(vec![self.levels[COARSE][0].clone(); classes]);
    }

    /// Appends all the features of one of the tile's pixels.
    pub fn read(&self, x: usize, y: usize, row: &mut Vec<f32>) {
        let mut across = Taps::at(x);
        let mut down = Taps::at(y);
        for (level, planes) in self.levels.iter().enumerate() {
            if level > 0 {
                across = across.coarser(planes[0].width);
                down = down.coarser(planes[0].height);
            }
            let taps = across.with(down, &planes[0]);
            row.extend(
                planes.iter().map(|plane| taps.iter().map(|&(at, weight)| weight * plane.data[at]).sum::<f32>()),
            );
        }
    }
}

/// The shapes go to their own level, directions to the next, and roughness and patterns to the one after that.
fn add_neighbourhoods(levels: &mut [Vec<Plane<f32>>; LEVELS], level: usize, found: Neighbourhoods) {
    let length = |vector: &[Plane<f32>]| {
        combined(blurred(&vector[0]), &blurred(&vector[1]), |first, second| (first * first + second * second).sqrt())
    };
    levels[level].extend(found.shapes);
    if let Some(next) = levels.get_mut(level + 1) {
        let mut energy = blurred(&found.tensor[2]).map(|energy| energy + 1.0);
        next.push(combined(length(&found.tensor), &energy, |directed, energy| directed / energy));
        math::logarithms(&mut energy.data);
        next.push(energy);
    }
    if level + 2 < LEVELS {
        levels[level + 1].push(length(&found.ridge).map(compress));
        let patterns = found.patterns.iter().filter(|_| level < PATTERN_LEVELS);
        levels[level + 2].extend(found.strengths.iter().chain(patterns).map(|plane| blurred(&halved(plane))));
    }
}

/// From a plane of scores for each class to one of probabilities.
fn softmax(mut planes: Vec<Plane<f32>>) -> Vec<Plane<f32>> {
    let greater = |first: f32, second: f32| if second > first { second } else { first };
    let top = planes[1..].iter().fold(planes[0].clone(), |top, plane| combined(top, plane, greater));
    let mut sum = top.map(|_| 0.0);
    for plane in &mut planes {
        *plane = combined(std::mem::take(plane), &top, |score, top| score - top);
        math::exp_scaled(&mut plane.data, 1.0);
        sum = combined(sum, plane, |sum, value| sum + value);
    }
    planes.into_iter().map(|plane| combined(plane, &sum, |value, sum| value / sum)).collect()
}
