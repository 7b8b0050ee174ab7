//! CIE Lab colour at a bounded resolution: the source of colour features, and of the edges that masks follow.

use super::to_byte;
use crate::imaging::{IntensityRange, Picture, Plane};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// Finer than this adds nothing to a patch's colour or to a mask's outline.
pub const PIXELS_PER_PATCH: usize = 8;

/// The planes L (0 to 100), a and b.
pub struct Lab(pub [Plane<f32>; 3]);

/// [`Lab`] in a byte for each value, to be stored. A grey picture keeps only L.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guide {
    pub width: usize,
    pub height: usize,
    /// Plane after plane, in steps of 0.4 for L and of 1 about 128 for a and b.
    #[serde(with = "serde_bytes")]
    values: Vec<u8>,
}

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    let decoded = |level: f64| if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) };
    std::array::from_fn(|byte| decoded(byte as f64 / 255.0) as f32)
});

impl Lab {
    pub fn of(picture: &Picture, range: Option<IntensityRange>, patch: usize) -> Self {
        let small = picture.shrunk_for(patch, PIXELS_PER_PATCH);
        let bytes = small.to_bytes(range);
        let linear = &*LINEAR;
        let plane = |data| Plane { width: small.width, height: small.height, data };
        if small.channels == 1 {
            let lightness = linear.map(|light| 116.0 * compress(light) - 16.0);
            let zeros = || plane(vec![0.0; bytes.len()]);
            return Self([plane(bytes.iter().map(|&byte| lightness[usize::from(byte)]).collect()), zeros(), zeros()]);
        }
        let channel =
            |channel: usize| bytes.as_chunks::<3>().0.iter().map(|rgb| linear[usize::from(rgb[channel])]).collect();
        let mut planes: [Vec<f32>; 3] = [0, 1, 2].map(channel);
        dispatch!(Level::new(), simd => from_linear_rgb(simd, &mut planes));
        Self(planes.map(plane))
    }

    pub fn to_guide(&self) -> Guide {
        let [lightness, a, b] = &self.0;
        let mut values: Vec<u8> = lightness.data.iter().map(|value| to_byte(2.5 * value)).collect();
        [a, b].iter().for_each(|plane| values.extend(plane.data.iter().map(|value| to_byte(value + 128.0))));
        if values[lightness.data.len()..].iter().all(|&value| value == 128) {
            values.truncate(lightness.data.len());
        }
        Guide { width: lightness.width, height: lightness.height, values }
    }
}

impl Guide {
    /// L, a or b times `gain`, with eight values to spare for SIMD reads.
    #[inline(always)]
    pub fn plane(&self, channel: usize, gain: f32) -> Vec<f32> {
        let area = self.width * self.height;
        let gain = if channel == 0 { 0.4 * gain } else { gain };
        let mut plane = vec![0.0; area + 8];
        let stored = self.values.get(channel * area..(channel + 1) * area).unwrap_or_default();
        plane.iter_mut().zip(stored).for_each(|(value, &byte)| *value = f32::from(byte) * gain);
        plane
    }
}

/// Lab's cube root with its linear toe, by Newton's method so that it vectorises and is the same on every target.
#[inline(always)]
fn compress(ratio: f32) -> f32 {
    let mut root = 0.5 * (ratio.sqrt() + ratio.sqrt().sqrt());
    for _ in 0..2 {
        root = (2.0 * root + ratio / (root * root + 1e-12)) * (1.0 / 3.0);
    }
    if ratio > 0.008_856 { root } else { 7.787 * ratio + 16.0 / 116.0 }
}

#[simd]
fn from_linear_rgb<S: Simd>(_: S, [first, second, third]: &mut [Vec<f32>; 3]) {
    for (first, second, third) in itertools::izip!(first, second, third) {
        // Relative to green, so that a grey pixel has exactly no colour.
        let green = *second;
        let red = *first - *second;
        let blue = *third - *second;
        let x = compress(green + 0.433_95 * red + 0.189_84 * blue);
        let y = compress(green + 0.212_67 * red + 0.072_17 * blue);
        let z = compress(green + 0.017_76 * red + 0.872_76 * blue);
        *first = 116.0 * y - 16.0;
        *second = 500.0 * (x - y);
        *third = 200.0 * (y - z);
    }
}
