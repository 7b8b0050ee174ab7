//! The features of the drawn pixels.

use super::plan::Plan;
use super::sampling::{Sample, Visit};
use crate::classify::Network;
use crate::features::FeatureReader;
use crate::features::filter_bank::{Brightness, Learned, PixelSource};
use crate::labels::Grid;
use crate::math::{self, Matrix, Random};
use crate::model::{Levelling, PixelStage};
use crate::{Result, work};
use itertools::Itertools;

/// Random pixels, labelled or not, that tell how common each class is.
const PROBES: usize = 4000;
const TOKEN_AXES: usize = 32;
const POINTS_FOR_AXES: usize = 2000;

pub struct PixelReader<'a> {
    pub reader: FeatureReader<'a>,
    pub plan: &'a Plan,
    pub sample: &'a Sample,
    pub colours: usize,
    pub token_axes: Option<&'a Matrix>,
}

/// Rows of features, each with the brightness of its image.
pub struct PixelRows {
    pub rows: Matrix,
    pub brightness: Vec<Brightness>,
}

pub struct Read {
    /// In the order of the sample's points.
    pub labelled: PixelRows,
    pub probes: PixelRows,
}

impl PixelRows {
    /// Makes them what they would have been if read with this levelling.
    pub fn level(&mut self, levelling: Levelling, grey_columns: &[usize]) {
        for (row, &image) in math::rows_mut(&mut self.rows).zip(&self.brightness) {
            for &column in grey_columns {
                row[column] -= levelling.zero(image);
            }
        }
    }

    fn stacked(parts: Vec<(Vec<f32>, Brightness)>, dims: usize) -> Self {
        let brightness =
            parts.iter().flat_map(|(values, own)| std::iter::repeat_n(*own, values.len() / dims)).collect();
        Self { rows: math::matrix(parts.into_iter().map(|(values, _)| values).concat(), dims), brightness }
    }
}

/// The directions in which the tokens vary most among the drawn pixels, and so also with the rare classes.
pub fn token_axes(reader: FeatureReader, plan: &Plan, sample: &Sample) -> Result<Option<Matrix>> {
    if !reader.config.uses_network() {
        return Ok(None);
    }
    let step = sample.points().count().div_ceil(POINTS_FOR_AXES);
    let mut parts = Vec::new();
    for visits in sample.by_image() {
        let labels = &plan.labels[visits[0].labels];
        let Grid { width, height, .. } = labels.layout.grid;
        let points = visits.iter().flat_map(|visit| &visit.points).step_by(step);
        let places = points.map(|point| [point.x as f64 / width as f64, point.y as f64 / height as f64]);
        parts.extend(reader.source.image_features(labels.image)?.tokens.as_ref().map(|tokens| tokens.at(places)));
    }
    Ok(Some(math::principal_axes(math::stack(&parts, reader.config.token_dims()).view(), TOKEN_AXES)))
}

impl PixelReader<'_> {
    /// With `dims` features, the context of the `coarse` network among them.
    pub fn read(&self, coarse: Option<&Network>, dims: usize, levelling: Option<Levelling>) -> Result<Read> {
        let images = self.sample.by_image().collect_vec();
        let pixels = images.iter().map(|visits| self.plan.labels[visits[0].labels].layout.pixels()).collect_vec();
        let probes_per_tile = PROBES.div_ceil(self.sample.visits.len());
        let parts = work::try_map_images("Reading pixels", &pixels, |index| {
            let labels = &self.plan.labels[images[index][0].labels];
            let picture = self.reader.source.picture(labels.image)?;
            let config = self.plan.scale.applied_to(self.reader.config, picture.width, picture.height);
            let features = self.token_axes.map(|_| self.reader.source.image_features(labels.image)).transpose()?;
            let learned = Learned::of(features.as_ref().and_then(|own| own.tokens.as_ref()), self.token_axes);
            let source = PixelSource::new(&config, &picture, self.colours)?.with(learned);
            let brightness = source.brightness();
            let zero = levelling.map_or(0.0, |levelling| levelling.zero(brightness));
            let mut random = Random::new(index as u64);
            let mut labelled = Vec::new();
            let mut probes = Vec::new();
            for Visit { tile, points, .. } in images[index] {
                let responses = PixelStage::responses(coarse, &source, tile.outer, zero);
                for point in points {
                    responses.read(point.x - tile.outer.x, point.y - tile.outer.y, &mut labelled);
                }
                let core = tile.core.relative_to(tile.outer);
                for _ in 0..probes_per_tile {
                    responses.read(core.x + random.below(core.width), core.y + random.below(core.height), &mut probes);
                }
            }
            Ok(((labelled, brightness), (probes, brightness)))
        })?;
        let (labelled, probes) = parts.into_iter().unzip();
        Ok(Read { labelled: PixelRows::stacked(labelled, dims), probes: PixelRows::stacked(probes, dims) })
    }
}
