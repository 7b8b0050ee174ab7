//! The accuracy that a number of labelling decisions buys.

use crate::labelling::{Finish, Labelling, Scenes};
use crate::plot::{self, Panel};
use crate::table::{Table, mean, percent, range};
use anyhow::Result;
use itertools::Itertools;
use std::path::Path;
use textonic::learn::guide::COTRAINING_ROUNDS;

const TASKS: [&str; 3] = ["sowerby", "corel", "stanford"];
/// The effort that the headline figure is for.
const DECISIONS: usize = 100;
/// The maps and the classifier are random, so each figure is the mean of this many runs.
const SEEDS: u64 = 5;

/// The numbers of decisions at which the curves are measured.
const STOPS: [usize; 5] = [25, 50, 75, 100, 150];
const CURVES: [&str; 5] =
    ["Guided mode", "Guided mode, no CRF", "Active learning alone", "Co-training alone", "Random patches"];

pub fn run(folder: &Path) -> Result<()> {
    let table = Table::new(&["Task", "Default", "Worst to best seed", "No CRF", "No CRF, square patches"]);
    for task in TASKS {
        let scenes = Scenes::load(folder, task)?;
        let one = |seed| {
            let mut labelling = Labelling::new(&scenes, seed);
            labelling.follow_guide(DECISIONS, true)?;
            labelling.score(&[Finish::DEFAULT, Finish::WITHOUT_CRF, Finish::PATCHES])
        };
        let runs: Vec<_> = (0..SEEDS).map(one).try_collect()?;
        let column = |finish: usize| runs.iter().map(move |run| run[finish]);
        let [default, without_crf, patches] = [0, 1, 2].map(|finish| percent(mean(column(finish))));
        table.row(task, [default, range(column(0)), without_crf, patches]);
    }
    Ok(())
}

/// At each of the stops, the accuracy of each of the curves.
fn trace(scenes: &Scenes, seed: u64) -> Result<Vec<[f64; CURVES.len()]>> {
    let mut guided = Labelling::new(scenes, seed);
    let mut random = Labelling::new(scenes, seed);
    let mut active = guided.clone();
    let score = |labelling: &Labelling| anyhow::Ok(labelling.score(&[Finish::DEFAULT])?[0]);
    let mut points = Vec::new();
    for stop in STOPS {
        guided.follow_guide(stop, true)?;
        let of_guided = guided.score(&[Finish::DEFAULT, Finish::WITHOUT_CRF])?;
        // Until the guided mode first co-trains, it is active learning alone.
        let of_active = if guided.has_suggestions() {
            active.follow_guide(stop, false)?;
            score(&active)?
        } else {
            active = guided.clone();
            of_guided[0]
        };
        random.label_at_random(stop);
        let mut cotrained = random.clone();
        for _ in 0..COTRAINING_ROUNDS {
            cotrained.label_easy()?;
        }
        points.push([of_guided[0], of_guided[1], of_active, score(&cotrained)?, score(&random)?]);
    }
    Ok(points)
}

/// Also writes `docs/effort.svg`.
pub fn curves(folder: &Path) -> Result<()> {
    let stops = STOPS.map(|stop| stop.to_string());
    let mut panels = Vec::new();
    for task in TASKS {
        let scenes = Scenes::load(folder, task)?;
        let runs: Vec<_> = (0..SEEDS).map(|seed| trace(&scenes, seed)).try_collect()?;
        let curve =
            |index: usize| (0..STOPS.len()).map(|stop| mean(runs.iter().map(|run| run[stop][index]))).collect_vec();
        let panel = Panel { title: task, curves: (0..CURVES.len()).map(curve).collect() };
        let table = Table::new(&[task].into_iter().chain(stops.iter().map(String::as_str)).collect_vec());
        for (name, curve) in CURVES.iter().zip(&panel.curves) {
            table.row(name, curve.iter().copied().map(percent));
        }
        panels.push(panel);
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/effort.svg");
    Ok(std::fs::write(path, plot::svg(&panels, &STOPS, &CURVES))?)
}
