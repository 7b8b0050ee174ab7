//! Which of the features a classifier or a map looks at, and how much each counts.

use crate::features::FeatureConfig;
use crate::features::pooling::{ABOVE_AND_BELOW, HEIGHT, IMAGE, LOCAL_DIMS, NEAR, REGION};
use crate::math::{self, Matrix, Standardiser};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// With fewer images than this, where things are in them is an accident.
pub const IMAGES_FOR_POSITION: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeatureTransform {
    /// With none, all.
    pub columns: Option<Vec<usize>>,
    /// Adds one column that sums those left out, so that a histogram stays one.
    pub rest: bool,
    pub scaler: Option<Standardiser>,
}

impl FeatureTransform {
    pub fn first(count: usize) -> Self {
        Self { columns: Some((0..count).collect()), ..Self::default() }
    }

    /// A scene's features with the look of the whole image, but nothing that says where in it a patch is.
    pub fn without_position() -> Self {
        Self { columns: Some((0..LOCAL_DIMS).chain(IMAGE).collect()), ..Self::default() }
    }

    pub fn apply<'a>(&self, rows: &'a Matrix) -> Cow<'a, Matrix> {
        let mut seen = self
            .columns
            .as_ref()
            .map_or(Cow::Borrowed(rows), |columns| Cow::Owned(math::select_columns(rows, columns)));
        if self.rest {
            let rest = math::rows(rows)
                .zip(math::rows(&seen))
                .map(|(all, kept)| (all.iter().sum::<f32>() - kept.iter().sum::<f32>()).max(0.0));
            seen = Cow::Owned(math::join(&[seen.as_ref().clone(), math::matrix(rest.collect(), 1)]));
        }
        self.scaler.as_ref().map(|scaler| Cow::Owned(scaler.apply(seen.view()))).unwrap_or(seen)
    }

    /// `None` if the lens does not fit rows of `dims` values.
    pub fn output_dims(&self, dims: usize) -> Option<usize> {
        let is_within = self.columns.iter().flatten().all(|&column| column < dims);
        let kept = self.columns.as_ref().map_or(dims, Vec::len);
        let dims = kept + usize::from(self.rest);
        (is_within && kept > 0 && self.scaler.as_ref().is_none_or(|scaler| scaler.takes(dims))).then_some(dims)
    }

    /// The view in which similar samples lie closest, from the expanded rows of a sample of `images` images.
    pub fn for_map(config: &FeatureConfig, rows: &Matrix, images: usize) -> Self {
        if !config.spec().is_scene() {
            return Self::default();
        }
        let all = Standardiser::fit(rows.view(), 0.02);
        let has_colour = all.gain[REGION.start + 1..REGION.start + 3].iter().any(|&gain| gain < 10.0);
        let mut weights = vec![0.0; rows.ncols()];
        weights[REGION].fill(1.0);
        weights[REGION.start..REGION.start + 3].fill(if has_colour { 3.0 } else { 1.0 });
        if images >= IMAGES_FOR_POSITION && has_an_up(rows, &all) {
            weights[ABOVE_AND_BELOW].fill(1.0);
            weights[IMAGE].fill(1.0);
            weights[HEIGHT] = 4.0;
        } else {
            weights[NEAR].fill(0.4);
        }
        let columns: Vec<usize> = (0..weights.len()).filter(|&column| weights[column] > 0.0).collect();
        let centre = columns.iter().map(|&column| all.centre[column]).collect();
        let gain = columns.iter().map(|&column| all.gain[column] * weights[column]).collect();
        Self { columns: Some(columns), rest: false, scaler: Some(Standardiser { centre, gain }) }
    }
}

/// Whether looks change with height in the image, as in photographs and unlike in micrographs or aerial tiles.
fn has_an_up(rows: &Matrix, scale: &Standardiser) -> bool {
    let standard = scale.apply(rows.view());
    let correlation = |column: usize| standard.column(column).dot(&standard.column(HEIGHT)) / rows.nrows() as f32;
    REGION.map(correlation).any(|correlation| correlation.abs() > 0.25)
}
