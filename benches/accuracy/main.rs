//! Accuracy benchmarks on public data, as Markdown tables:
//! `cargo bench --bench accuracy -- [--pretrained] DATA_FOLDER [CASE...]`.
//!
//! `docs/accuracy.md` describes the folder and the cases.

mod corrections;
mod data;
mod effort;
mod labelling;
mod mosaics;
mod paper;
mod plot;
mod smaller;
mod table;
mod tasks;
mod turning;
mod unknown;

use anyhow::{Context, Result};
use itertools::Itertools;
use std::path::Path;
use textonic::features::pretrained;

type Case = fn(&Path) -> Result<()>;

const CASES: [(&str, Case); 10] = [
    ("tasks", tasks::run),
    ("turning", turning::run),
    ("unknown", unknown::run),
    ("mosaics", mosaics::run),
    ("effort", effort::run),
    ("curves", effort::curves),
    ("corrections", corrections::run),
    ("paper", paper::run),
    ("keyframes", smaller::keyframes),
    ("classifiers", smaller::classifiers),
];

fn main() -> Result<()> {
    // Cargo adds `--bench`, and a bare `cargo bench` or `cargo test --all-targets` names no folder.
    let words = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect_vec();
    let names = CASES.map(|(name, _)| name).join(", ");
    let Some((folder, asked)) = words.split_first() else {
        eprintln!("usage: cargo bench --bench accuracy -- [--pretrained] DATA_FOLDER [CASE...]\ncases: {names}");
        return Ok(());
    };
    let find = |name: &String| {
        CASES.into_iter().find(|(known, _)| known == name).with_context(|| format!("\"{name}\" is not one of {names}"))
    };
    let cases = if asked.is_empty() { CASES.to_vec() } else { asked.iter().map(find).try_collect()? };
    if std::env::args().any(|word| word == "--pretrained") {
        pretrained::install(&std::fs::read(data::WEIGHTS).context("`make weights` fetches the network")?)?;
    }
    for (name, run) in cases {
        println!("## {name}\n");
        run(Path::new(folder)).with_context(|| format!("case {name}"))?;
    }
    Ok(())
}
