//! How well one choice of features sorts a set of samples (Turtinen 2007, 3.2).

use super::sample_maps::SomLayout;
use crate::Result;
use crate::features::FeatureReader;
use crate::labels::PatchRef;
use crate::maps::{Isomap, IsomapOptions, Som, SomOptions, quality};
use crate::math::{self, Match, View};
use crate::model::FittedSom;
use crate::train::MapSettings;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The SOM is sized as if there were at most this many samples, which gives 8x8 nodes: it must fit beside the others.
const MAX_SAMPLES_FOR_SIZE: usize = 260;
/// Leave-one-out 3-NN needs a sample and three others.
const MIN_LABELLED: usize = 4;
/// Keeps the quantisation error finite when all samples are the same.
const MIN_SPREAD: f32 = 1e-12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub som: Som,
    pub winners: Vec<Match>,
    pub isomap: Isomap,
    /// As a share of the samples' mean distance from their centre, so that different features can be compared.
    pub quantisation_error: f32,
    pub topographic_error: f32,
    /// `None` unless a few samples of at least two classes have labels.
    pub labelled: Option<LabelledFigures>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LabelledFigures {
    pub count: usize,
    /// Leave-one-out 3-NN in the features.
    pub accuracy: f32,
    /// The share of the SOM's nodes that hold more than one class.
    pub mixed_nodes: f32,
    /// The share of that accuracy that each map loses.
    pub som_reduction: f32,
    pub isomap_reduction: f32,
}

impl LabelledFigures {
    /// Whether its accuracy is above the other's by more than two standard errors of the difference.
    pub fn clearly_beats(&self, other: &Self) -> bool {
        let variance = |own: &Self| own.accuracy * (1.0 - own.accuracy) / own.count as f32;
        self.accuracy - other.accuracy > 2.0 * (variance(self) + variance(other)).sqrt()
    }
}

/// A comparison, with the samples laid out on its SOM.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compared {
    pub layout: SomLayout,
    pub comparison: Comparison,
}

/// [`compare`] on all of the sorted samples, in the features as a map sees them.
pub fn of_samples(
    reader: FeatureReader,
    patch_refs: &[PatchRef],
    labels: &[Option<u16>],
    settings: &MapSettings,
) -> Result<Compared> {
    let (transform, rows) = reader.sample_for_map(patch_refs, usize::MAX, 0)?;
    let mut options = settings.som_options(reader.config, patch_refs.len().min(MAX_SAMPLES_FOR_SIZE));
    if settings.size.is_none() {
        // The measures of quality assume a smoother map than labelling wants.
        options.radius = SomOptions::default().radius;
    }
    let comparison = compare(rows.view(), labels, &options, &settings.isomap)?;
    let fitted_som = Arc::new(FittedSom { transform, som: comparison.som.clone() });
    Ok(Compared { layout: SomLayout::new(fitted_som, comparison.winners.clone()), comparison })
}

/// Fits both maps to the rows, with the SOM's distance, and measures them. `labels` has an entry for each row.
pub fn compare(rows: View, labels: &[Option<u16>], som: &SomOptions, isomap: &IsomapOptions) -> Result<Comparison> {
    let distance = som.distance;
    let som = Som::fit(rows, som)?;
    let isomap = Isomap::fit(rows, &IsomapOptions { distance, ..*isomap })?;
    let winners = som.assign(rows);
    let errors = quality::som_errors(&som, rows);
    let centre = math::References::new(distance, math::mean(rows).insert_axis(ndarray::Axis(0)).view());
    let spread = centre.distances(rows).mapv(f32::sqrt).mean().unwrap_or(0.0);
    let mut comparison = Comparison {
        som,
        winners,
        isomap,
        quantisation_error: errors.quantisation / spread.max(MIN_SPREAD),
        topographic_error: errors.topographic,
        labelled: None,
    };
    comparison.labelled = labelled_figures(&comparison, rows, labels);
    Ok(comparison)
}

fn labelled_figures(maps: &Comparison, rows: View, labels: &[Option<u16>]) -> Option<LabelledFigures> {
    let labelled: Vec<usize> = labels.iter().positions(Option::is_some).collect();
    let classes: Vec<u16> = labels.iter().flatten().copied().collect();
    if labelled.len() < MIN_LABELLED || classes.iter().all_equal() {
        return None;
    }
    let lattice = maps.som.lattice;
    let nodes: Vec<u32> = labelled.iter().map(|&index| maps.winners[index].index).collect();
    let points: Vec<_> = labelled.iter().map(|&index| maps.isomap.points[index]).collect();
    let rows = math::select(rows, &labelled);
    let accuracy = quality::nearest_neighbour_accuracy(rows.view(), &classes, maps.som.distance);
    Some(LabelledFigures {
        count: labelled.len(),
        accuracy,
        mixed_nodes: quality::mixed_nodes(lattice, &nodes, &classes),
        som_reduction: quality::rate_reduction(accuracy, quality::som_accuracy(lattice, &nodes, &classes)),
        isomap_reduction: quality::rate_reduction(accuracy, quality::isomap_accuracy(&points, &classes)),
    })
}
