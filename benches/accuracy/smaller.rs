//! Tables 6 and 9 of Turtinen 2007 on public data: what keyframes, a SOM and fewer bins cost in accuracy.

use crate::data::{self, List, Task};
use crate::table::{Table, mean, percent, share};
use anyhow::Result;
use itertools::Itertools;
use std::path::Path;
use std::time::{Duration, Instant};
use textonic::classify::{Classifier, Examples, LabelledSom, Method, Options};
use textonic::features::FeatureTransform;
use textonic::labels::ClassId;
use textonic::maps::{Som, SomOptions};
use textonic::math::{self, Distance};
use textonic::train::MapSettings;
use textonic::train::keyframes::{self, Selection};
use textonic::train::sffs;

const TASKS: [&str; 2] = ["kth-tips", "neu"];
/// Choosing keyframes is random, so each figure is the mean of this many runs.
const SEEDS: u64 = 5;
/// Other work on the machine can only slow a pass, so the fastest of this many is taken.
const TIMED_PASSES: usize = 30;

/// The training and the test examples.
fn examples(task: &Task<ClassId>, spec: &str) -> Result<[Examples; 2]> {
    let of =
        |list: &List<ClassId>| anyhow::Ok(Examples::new(data::features(spec, &list.pictures)?, list.truths.clone()));
    Ok([of(&task.train)?, of(&task.test)?])
}

fn accuracy(classifier: &Classifier, test: &Examples) -> f64 {
    let probabilities = classifier.predict_proba(test.rows.view());
    share(math::rows(&probabilities).zip(&test.labels).map(|(row, &label)| math::argmax(row) == usize::from(label)))
}

fn nearest(train: &Examples, k: usize, distance: Distance) -> Result<Classifier> {
    Ok(Classifier::fit(train, &Options { classifier: Method::Knn, k, distance: Some(distance), ..Options::default() })?)
}

fn som(train: &Examples, distance: Distance) -> Result<Classifier> {
    let som =
        Som::fit(train.rows.view(), &SomOptions { width: 10, height: 8, distance, ..MapSettings::default().som })?;
    Ok(Classifier::of_som(LabelledSom::by_majority(som, train)))
}

/// Table 6.
pub fn keyframes(folder: &Path) -> Result<()> {
    const DISTANCE: Distance = Distance::LogLikelihood;
    for name in TASKS {
        let [train, test] = examples(&Task::of_images(folder, name)?, "riu2:8,1+16,3+24,5")?;
        let all = percent(accuracy(&nearest(&train, 1, DISTANCE)?, &test));
        let table = Table::new(&[name, "3 per class", "6 per class", "9 per class", "All"]);
        for selection in [Selection::Greedy, Selection::ClassSom, Selection::CommonSom] {
            let one = |count, seed| {
                let chosen = keyframes::select(&train, count, selection, DISTANCE, seed)?;
                anyhow::Ok(accuracy(&nearest(&train.select(&chosen), 1, DISTANCE)?, &test))
            };
            let cell = |count| (0..SEEDS).map(|seed| one(count, seed)).process_results(|runs| percent(mean(runs)));
            let cells: Vec<_> = [3, 6, 9].into_iter().map(cell).try_collect()?;
            table.row(&format!("`{selection}`"), cells.into_iter().chain([all.clone()]));
        }
    }
    Ok(())
}

/// For each sample, on one thread, in the fastest of many passes.
fn microseconds(classifier: &Classifier, test: &Examples) -> Result<f64> {
    let pass = |_| {
        let start = Instant::now();
        std::hint::black_box(classifier.predict_proba(test.rows.view()));
        start.elapsed()
    };
    let fastest = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| (0..TIMED_PASSES).map(pass).min());
    Ok(1e6 * fastest.unwrap_or(Duration::ZERO).as_secs_f64() / test.len() as f64)
}

/// The same examples with `count` bins that SFFS chooses on the training ones, and one for the rest.
fn with_fewer_bins(both: &[Examples; 2], count: usize) -> [Examples; 2] {
    let transform = FeatureTransform {
        columns: Some(sffs::select(&both[0], count, sffs::Scaling::Roots)),
        rest: true,
        ..FeatureTransform::default()
    };
    both.each_ref().map(|examples| examples.with_rows(transform.apply(&examples.rows).into_owned()))
}

/// Table 9.
pub fn classifiers(folder: &Path) -> Result<()> {
    for name in TASKS {
        let task = Task::of_images(folder, name)?;
        let plain = examples(&task, "raw:8,1")?;
        let three = with_fewer_bins(&plain, 3);
        let sixteen = with_fewer_bins(&plain, 16);
        let table = Table::new(&[name, "Log-likelihood", "µs", "Euclidean", "µs"]);
        let features = [
            ("`raw:8,1`", plain),
            ("`u2:8,1+16,2+24,3`", examples(&task, "u2:8,1+16,2+24,3")?),
            ("SFFS, 3 bins", three),
            ("SFFS, 16 bins", sixteen),
        ];
        for ((title, [train, test]), method) in features.iter().cartesian_product(["SOM", "3-NN"]) {
            let mut cells = Vec::new();
            for distance in [Distance::LogLikelihood, Distance::Euclidean] {
                let classifier = if method == "SOM" { som(train, distance)? } else { nearest(train, 3, distance)? };
                cells
                    .extend([percent(accuracy(&classifier, test)), format!("{:.2}", microseconds(&classifier, test)?)]);
            }
            table.row(&format!("{title}, {method}"), cells);
        }
    }
    Ok(())
}
