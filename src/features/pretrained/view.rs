//! The pixels that the network sees, and their tokens tile by tile.

use super::tiling::{Span, Tiling};
use crate::features::working::Working;
use crate::imaging::{Picture, mirror};
use crate::math::{self, Matrix};
use crate::network::{DIMS, Network, PATCH};
use crate::work;
use itertools::{iproduct, izip};
use std::f32::consts::FRAC_1_SQRT_2;

/// Of red, green and blue in the network's training images, from 0 to 1.
const MEANS: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATIONS: [f32; 3] = [0.229, 0.224, 0.225];

/// Grey or RGB pixels of 8 bits, which go on beyond their edges as in a mirror.
pub struct View {
    pub width: usize,
    pub height: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl View {
    pub fn of(working: &Working) -> Self {
        Self::of_picture(&working.overview(), working)
    }

    /// Stretched to so many tokens across and down.
    pub fn stretched(working: &Working, [cols, rows]: [usize; 2]) -> Self {
        Self::of_picture(&working.overview().resized(cols * PATCH, rows * PATCH), working)
    }

    fn of_picture(picture: &Picture, working: &Working) -> Self {
        let bytes = picture.to_bytes(working.parts[0].range);
        Self { width: picture.width, height: picture.height, channels: picture.channels, bytes }
    }

    pub fn cols(&self) -> usize {
        self.width.div_ceil(PATCH)
    }

    fn at(&self, x: isize, y: isize, channel: usize) -> u8 {
        self.bytes[(mirror(y, self.height) * self.width + mirror(x, self.width)) * self.channels + channel]
    }

    fn between(&self, x: f32, y: f32, channel: usize) -> u8 {
        let along = |row: isize| {
            let before = f32::from(self.at(x.floor() as isize, row, channel));
            before + (x - x.floor()) * (f32::from(self.at(x.floor() as isize + 1, row, channel)) - before)
        };
        let upper = along(y.floor() as isize);
        (upper + (y - y.floor()) * (along(y.floor() as isize + 1) - upper) + 0.5) as u8
    }

    fn drawn(&self, width: usize, height: usize, value: impl Fn(usize, usize, usize) -> u8) -> Self {
        let bytes = iproduct!(0..height, 0..width, 0..self.channels).map(|(y, x, channel)| value(x, y, channel));
        Self { width, height, channels: self.channels, bytes: bytes.collect() }
    }

    /// Turned by a right angle.
    pub fn sideways(&self) -> Self {
        self.drawn(self.height, self.width, |x, y, channel| self.at((self.width - 1 - y) as isize, x as isize, channel))
    }

    /// The largest square that stands on a corner in its middle, turned by 225°, at so many tokens a side.
    pub fn diamond(&self, tokens: usize) -> Self {
        let side = tokens * PATCH;
        let step = FRAC_1_SQRT_2 * self.width.min(self.height) as f32 / side as f32;
        let middle = |len: usize| (len - 1) as f32 / 2.0;
        self.drawn(side, side, |x, y, channel| {
            let right = (x as f32 - middle(side)) * step * FRAC_1_SQRT_2;
            let down = (y as f32 - middle(side)) * step * FRAC_1_SQRT_2;
            self.between(middle(self.width) - right + down, middle(self.height) - right - down, channel)
        })
    }

    /// A row for each token, with the `layers` side by side.
    pub fn tokens(&self, network: &Network, layers: &[usize]) -> Matrix {
        let mut values = Vec::new();
        self.stream(network, layers, |tokens| values.extend_from_slice(tokens));
        math::matrix(values, layers.len() * DIMS)
    }

    /// Hands over all tokens, a few rows at a time, and so holds only those of one row of tiles.
    pub fn stream(&self, network: &Network, layers: &[usize], mut take: impl FnMut(&[f32])) {
        let dims = layers.len() * DIMS;
        let cols = self.cols();
        let tiling = Tiling::new(cols, self.height.div_ceil(PATCH));
        let mut band = Vec::new();
        for (done, down) in tiling.down.iter().enumerate() {
            if tiling.down.len() > 1 {
                work::report("Running the network", done, tiling.down.len());
            }
            band.resize(down.tokens.len() * cols * dims, 0.0);
            let tiles = work::map(tiling.across.len(), |index| self.tile(network, layers, &tiling.across[index], down));
            for (across, tile) in tiling.across.iter().zip(&tiles) {
                let places = iproduct!(down.tokens.clone(), across.tokens.clone());
                for ((row, col), token) in places.zip(math::rows(tile)) {
                    let weight = down.weight(row) * across.weight(col);
                    let sums = &mut band[((row - down.tokens.start) * cols + col) * dims..];
                    izip!(sums, token).for_each(|(sum, value)| *sum += weight * value);
                }
            }
            let settled = (down.settled() - down.tokens.start) * cols * dims;
            take(&band[..settled]);
            band.drain(..settled);
        }
    }

    /// The layers side by side.
    fn tile(&self, network: &Network, layers: &[usize], across: &Span, down: &Span) -> Matrix {
        let mut patches = Vec::with_capacity(across.tokens.len() * down.tokens.len() * 3 * PATCH * PATCH);
        for (row, col, colour) in iproduct!(down.tokens.clone(), across.tokens.clone(), 0..3) {
            let columns: [usize; PATCH] =
                std::array::from_fn(|x| mirror((col * PATCH + x) as isize, self.width) * self.channels);
            let gain = 1.0 / (255.0 * DEVIATIONS[colour]);
            for y in row * PATCH..(row + 1) * PATCH {
                let first = mirror(y as isize, self.height) * self.width * self.channels + colour % self.channels;
                patches.extend(columns.map(|x| (f32::from(self.bytes[first + x]) - 255.0 * MEANS[colour]) * gain));
            }
        }
        math::join(&network.tokens(&patches, across.tokens.len(), down.tokens.len(), layers))
    }
}
