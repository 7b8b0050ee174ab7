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

/// Each with the thesis's accuracy in percent, and its least CRR for the SOM and for Isomap.
const OPERATORS: [(&str, f32, [f32; 2]); 8] = [
    ("raw:8,1", 87.2, [0.25, 0.04]),
    ("ri:8,1", 76.0, [0.15, 0.10]),
    ("u2:8,1", 87.5, [0.17, 0.03]),
    ("riu2:8,1", 76.0, [0.12, 0.08]),
    ("u2:8,1+16,2+24,3", 94.6, [0.16, 0.12]),
    ("riu2:8,1+16,2+24,3", 96.1, [0.13, 0.12]),
    ("u2:8,1+16,3+24,5", 99.3, [0.09, 0.04]),
    ("riu2:8,1+16,3+24,5", 100.0, [0.07, 0.00]),
];
const SOM_SIZES: [(usize, usize); 4] = [(9, 5), (11, 9), (17, 11), (21, 17)];
const LAST_RADII: [f32; 3] = [0.3, 0.7, 1.5];
const DISTANCE: Distance = Distance::LogLikelihood;

fn best_som(rows: View, labels: &[u16], sizes: &[(usize, usize)]) -> Result<f32> {
    iproduct!(sizes, LAST_RADII).try_fold(0.0, |best: f32, (&(width, height), radius)| {
        let som =
            Som::fit(rows, &SomOptions { width, height, radius, distance: DISTANCE, ..MapSettings::default().som })?;
        let nodes = som.assign(rows).iter().map(|winner| winner.index).collect_vec();
        Ok(best.max(quality::som_accuracy(som.lattice, &nodes, labels)))
    })
}

fn best_isomap(rows: View, labels: &[u16]) -> Result<f32> {
    (3..=21).step_by(2).try_fold(0.0, |best: f32, k| {
        let options = IsomapOptions { neighbourhood: Neighbourhood::Nearest(k), distance: DISTANCE, join: true };
        Ok(best.max(quality::isomap_accuracy(&Isomap::fit(rows, &options)?.points, labels)))
    })
}

/// Reads no data: the sheets are generated.
pub fn run(_: &Path) -> Result<()> {
    let sheets = Paper::all().collect_vec();
    let pictures: Vec<_> = sheets.par_iter().map(|sheet| sheet.picture()).collect();
    let labels = sheets.iter().map(|sheet| u16::from(sheet.class())).collect_vec();
    let table =
        Table::new(&["Features", "Bins", "3-NN", "Thesis", "SOM CRR", "At 21×17", "Thesis", "Isomap CRR", "Thesis"]);
    for (spec, published, [published_som, published_isomap]) in OPERATORS {
        let rows = data::features(spec, &pictures)?;
        let accuracy = quality::nearest_neighbour_accuracy(rows.view(), &labels, DISTANCE);
        let som = quality::rate_reduction(accuracy, best_som(rows.view(), &labels, &SOM_SIZES)?);
        // The rule for ties favours crowded nodes, so the largest map is also shown by itself.
        let largest = quality::rate_reduction(accuracy, best_som(rows.view(), &labels, &SOM_SIZES[3..])?);
        let isomap = quality::rate_reduction(accuracy, best_isomap(rows.view(), &labels)?);
        let in_features = [rows.ncols().to_string(), percent(accuracy.into()), format!("{published:.1}")];
        let reductions =
            [som, largest, published_som, isomap, published_isomap].map(|reduction| format!("{reduction:.2}"));
        table.row(&format!("`{spec}`"), in_features.into_iter().chain(reductions));
    }
    Ok(())
}
