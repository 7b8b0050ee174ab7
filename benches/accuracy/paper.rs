//! Tables 1 and 5 of Turtinen 2007: LBP operators on simulated paper, and how much of their accuracy the maps keep.

use crate::data;
use crate::table::{Table, percent};
use anyhow::Result;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use std::path::Path;
use textonic::imaging::synthetic::Paper;
use textonic::maps::{Isomap, IsomapOptions, Neighbourhood, Som, SomOptions, quality};
use textonic::math::{Distance, View};
use textonic::train::MapSettings;

/// An operator, and what the thesis found for it.
struct Published {
    spec: &'static str,
    /// In percent.
    accuracy: f32,
    /// The least classification rate reduction of each map.
    som_reduction: f32,
    isomap_reduction: f32,
}

const OPERATORS: [Published; 8] = [
    Published { spec: "raw:8,1", accuracy: 87.2, som_reduction: 0.25, isomap_reduction: 0.04 },
    Published { spec: "ri:8,1", accuracy: 76.0, som_reduction: 0.15, isomap_reduction: 0.10 },
    Published { spec: "u2:8,1", accuracy: 87.5, som_reduction: 0.17, isomap_reduction: 0.03 },
    Published { spec: "riu2:8,1", accuracy: 76.0, som_reduction: 0.12, isomap_reduction: 0.08 },
    Published { spec: "u2:8,1+16,2+24,3", accuracy: 94.6, som_reduction: 0.16, isomap_reduction: 0.12 },
    Published { spec: "riu2:8,1+16,2+24,3", accuracy: 96.1, som_reduction: 0.13, isomap_reduction: 0.12 },
    Published { spec: "u2:8,1+16,3+24,5", accuracy: 99.3, som_reduction: 0.09, isomap_reduction: 0.04 },
    Published { spec: "riu2:8,1+16,3+24,5", accuracy: 100.0, som_reduction: 0.07, isomap_reduction: 0.00 },
];
/// The thesis reports each map at its best settings, so the best of these is taken.
const SOM_SIZES: [(usize, usize); 4] = [(9, 5), (11, 9), (17, 11), (21, 17)];
const LAST_RADII: [f32; 3] = [0.3, 0.7, 1.5];
const NEIGHBOURS: [usize; 10] = [3, 5, 7, 9, 11, 13, 15, 17, 19, 21];
const DISTANCE: Distance = Distance::LogLikelihood;

fn best_som(rows: View, labels: &[u16]) -> Result<f32> {
    iproduct!(SOM_SIZES, LAST_RADII).try_fold(0.0, |best: f32, ((width, height), radius)| {
        let som =
            Som::fit(rows, &SomOptions { width, height, radius, distance: DISTANCE, ..MapSettings::default().som })?;
        let nodes = som.assign(rows).iter().map(|winner| winner.index).collect_vec();
        Ok(best.max(quality::som_accuracy(som.lattice, &nodes, labels)))
    })
}

fn best_isomap(rows: View, labels: &[u16]) -> Result<f32> {
    NEIGHBOURS.into_iter().try_fold(0.0, |best: f32, k| {
        let options = IsomapOptions { neighbourhood: Neighbourhood::Nearest(k), distance: DISTANCE, join: true };
        Ok(best.max(quality::isomap_accuracy(&Isomap::fit(rows, &options)?.points, labels)))
    })
}

/// Reads no data: the sheets are generated.
pub fn run(_: &Path) -> Result<()> {
    let sheets = Paper::all().collect_vec();
    let pictures: Vec<_> = sheets.par_iter().map(|sheet| sheet.picture()).collect();
    let labels = sheets.iter().map(|sheet| u16::from(sheet.class())).collect_vec();
    let table = Table::new(&["Features", "Bins", "3-NN", "Thesis", "SOM CRR", "Thesis", "Isomap CRR", "Thesis"]);
    for published in OPERATORS {
        let rows = data::features(published.spec, &pictures)?;
        let accuracy = quality::nearest_neighbour_accuracy(rows.view(), &labels, DISTANCE);
        let som = quality::rate_reduction(accuracy, best_som(rows.view(), &labels)?);
        let isomap = quality::rate_reduction(accuracy, best_isomap(rows.view(), &labels)?);
        let in_features = [rows.ncols().to_string(), percent(accuracy.into()), format!("{:.1}", published.accuracy)];
        let reductions = [som, published.som_reduction, isomap, published.isomap_reduction]
            .map(|reduction| format!("{reduction:.2}"));
        table.row(&format!("`{}`", published.spec), in_features.into_iter().chain(reductions));
    }
    Ok(())
}
