//! Each class's probability at every pixel of a mask.

use super::outline;
use crate::features::filter_bank::planes::Between;
use crate::imaging::mask::{IDS, UNLABELLED};
use crate::imaging::{Mask, Plane, Rect};
use crate::labels::{Class, Layout};
use crate::math::{self, Matrix};
use crate::{Result, ensure};

/// As floats they are a file of 4 GB, which is all that a TIFF holds, or of 1 GB in a browser's memory.
const MAX_VALUES: u64 = if usize::BITS > 32 { 1_000_000_000 } else { 250_000_000 };

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Mask,
    MaskAndProbabilities,
}

impl Wanted {
    /// Refuses more probabilities than can be held.
    pub(super) fn check(self, layout: &Layout, classes: usize) -> Result<()> {
        ensure!(
            self == Self::Mask || layout.pixels() * classes as u64 <= MAX_VALUES,
            "its probabilities would be more than the limit of {} million values; cut the image into parts",
            MAX_VALUES / 1_000_000
        );
        Ok(())
    }

    /// Planes of zeros for that many classes, or none.
    pub(super) fn blank(self, classes: usize, (width, height): (usize, usize)) -> Probabilities {
        let count = if self == Self::Mask { 0 } else { classes };
        Probabilities((0..count).map(|_| Plane::filled(width, height, 0)).collect())
    }
}

/// A plane for each class, in parts of [`Self::CERTAIN`]. There are none unless they were [`Wanted`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probabilities(pub Vec<Plane<u16>>);

pub(super) fn quantised(probability: f32) -> u16 {
    (probability * f32::from(Probabilities::CERTAIN) + 0.5) as u16
}

impl Probabilities {
    pub const CERTAIN: u16 = u16::MAX;

    /// The softmax of each class's scores, within the `core` of their planes.
    pub(super) fn of_scores(scores: &[Plane<f32>], core: Rect) -> Self {
        let mut planes: Vec<Plane<f32>> = scores.iter().map(|plane| plane.cropped(core)).collect();
        let fold = |planes: &[Plane<f32>], join: fn(f32, f32) -> f32| {
            let mut joined = planes[0].data.clone();
            for plane in &planes[1..] {
                joined.iter_mut().zip(&plane.data).for_each(|(all, &own)| *all = join(*all, own));
            }
            joined
        };
        let tops = fold(&planes, f32::max);
        for plane in &mut planes {
            plane.data.iter_mut().zip(&tops).for_each(|(score, top)| *score -= top);
            math::exp_scaled(&mut plane.data, 1.0);
        }
        let sums = fold(&planes, |sum, own| sum + own);
        let shares = |plane: &Plane<f32>| plane.data.iter().zip(&sums).map(|(own, sum)| quantised(own / sum)).collect();
        Self(planes.iter().map(|plane| Plane { width: core.width, height: core.height, data: shares(plane) }).collect())
    }

    /// Each patch filled with its own.
    pub(super) fn of_patches(patches: &Matrix, layout: &Layout, size: (usize, usize)) -> Self {
        let plane = |column: ndarray::ArrayView1<f32>| {
            outline::fill_patches(&Vec::from_iter(column.iter().copied().map(quantised)), 0, layout, size)
        };
        Self(patches.columns().into_iter().map(plane).collect())
    }

    pub(super) fn paste(&mut self, part: &Self, x: usize, y: usize) {
        self.0.iter_mut().zip(&part.0).for_each(|(plane, part)| plane.paste(part, x, y));
    }

    pub(super) fn map(self, change: impl FnMut(Plane<u16>) -> Plane<u16>) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }

    /// Interpolated to fill an area of planes of that size.
    pub(super) fn spread_over(self, area: Rect, (width, height): (usize, usize)) -> Self {
        self.map(|small| {
            if (small.width, small.height) == (width, height) && area.pixels() == small.data.len() as u64 {
                return small;
            }
            let columns: Vec<Between> = (0..area.width).map(|x| outline::between(x, area.width, small.width)).collect();
            let mut plane = Plane::filled(width, height, 0);
            let mut line = Vec::new();
            for y in 0..area.height {
                let Between { before, after, share } = outline::between(y, area.height, small.height);
                let mix = |(&upper, &lower): (&u16, &u16)| f32::from(upper) * (1.0 - share) + f32::from(lower) * share;
                line.clear();
                line.extend(small.row(before).iter().zip(small.row(after)).map(mix));
                for (value, x) in plane.row_mut(area.y + y)[area.x..].iter_mut().zip(&columns) {
                    *value = (line[x.before] + x.share * (line[x.after] - line[x.before]) + 0.5) as u16;
                }
            }
            plane
        })
    }

    /// Makes the mask's class the likeliest at every pixel, by exchanging two values where it is not. That is only
    /// within a pixel of a border, which the mask places by margins. Where it is unlabelled, all are zero.
    pub(super) fn agree_with(&mut self, mask: &Mask, classes: &[Class]) {
        let planes = &mut self.0;
        if planes.len() < 2 {
            return;
        }
        let mut places = [0; IDS];
        for (place, class) in classes.iter().enumerate() {
            places[usize::from(class.id)] = place;
        }
        for (at, &id) in mask.data.iter().enumerate() {
            if id == UNLABELLED {
                planes.iter_mut().for_each(|plane| plane.data[at] = 0);
                continue;
            }
            let own = places[usize::from(id)];
            let value = planes[own].data[at];
            if value <= Self::CERTAIN / 2 + 1 {
                let rivals = (0..planes.len()).filter(|&place| place != own);
                let (top, rival) = rivals.map(|place| (planes[place].data[at], place)).max().unwrap_or_default();
                if top >= value {
                    planes[rival].data[at] = value;
                    planes[own].data[at] = top.saturating_add(1);
                }
            }
        }
    }

    /// Makes the class at that place certain within the rectangle, or with `None` rules out all.
    pub fn overrule(&mut self, rect: Rect, class: Option<usize>) {
        for (place, plane) in self.0.iter_mut().enumerate() {
            plane.fill(rect, if Some(place) == class { Self::CERTAIN } else { 0 });
        }
    }
}
