//! Simulated paper (Turtinen 2007, 3.2.1): z = r sin(tx x) + cos(ty y), with noise.

use super::{Picture, Plane, Samples};
use crate::math::Random;
use std::f32::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Paper {
    /// The frequencies across and down, each from 1 to 6.
    pub tx: u8,
    pub ty: u8,
    /// Which of the twenty values of r, from 1.1 to 3.
    pub step: u8,
}

impl Paper {
    const SIDE: usize = 256;
    /// The standard deviation of the noise, as a share of the range from black to white.
    const NOISE: f32 = 0.1;

    /// The 720 sheets of the thesis.
    pub fn all() -> impl Iterator<Item = Self> {
        itertools::iproduct!(1..=6, 1..=6, 0..20).map(|(tx, ty, step)| Self { tx, ty, step })
    }

    /// The "floc size" class, from 2 to 12.
    pub fn class(self) -> u8 {
        self.tx + self.ty
    }

    /// The sheet, with x and y from 1 to ten times pi. Its noise is the same every time.
    pub fn picture(self) -> Picture {
        let mut random = Random::new(u32::from_be_bytes([0, self.tx, self.ty, self.step]).into());
        let r = 1.1 + 0.1 * f32::from(self.step);
        let coordinate = |pixel: usize| 1.0 + (10.0 * PI - 1.0) * pixel as f32 / (Self::SIDE - 1) as f32;
        let phases = |frequency: u8| (0..Self::SIDE).map(move |pixel| f32::from(frequency) * coordinate(pixel));
        let across: Vec<f32> = phases(self.tx).map(|phase| r * phase.sin()).collect();
        let down: Vec<f32> = phases(self.ty).map(f32::cos).collect();
        let sheet = Plane::from_fn(Self::SIDE, Self::SIDE, |x, y| {
            let level = 0.5 + (across[x] + down[y]) / (2.0 * (r + 1.0));
            (255.0 * (level + Self::NOISE * random.normal())).round() as u8
        });
        Picture::of_channels(Self::SIDE, Self::SIDE, 1, Samples::U8(sheet.data))
    }
}
