//! The examples: two sets of photographs that ship with the site, and paper that is generated here.

use super::{Incoming, Terms};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{browser, pool};
use crate::state::app;
use crate::store::projects;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::{FeatureConfig, Scale};
use textonic::imaging::synthetic::Paper;
use textonic::jobs::importing::MakePaper;
use textonic::labels::Unit;

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    pub summary: &'static str,
    pub credit: &'static str,
    /// Below `examples/`. Paper has none.
    files: &'static [&'static str],
}

pub const EXAMPLES: [Example; 3] = [
    Example {
        name: "Landscapes",
        summary: "Tell sky, rock, trees and grass apart in photographs.",
        credit: "Photos by Aitzol Berasategi, CC BY 4.0, scaled down",
        files: &[
            "landscapes/aitzgorri.jpg",
            "landscapes/life.jpg",
            "landscapes/picosdeeuropa.jpg",
            "landscapes/sunset.jpg",
        ],
    },
    Example {
        name: "Materials",
        summary: "Sort patches of brick, grass and gravel by texture alone.",
        credit: "By ambientCG and linolafett, CC0, from scikit-image",
        files: &["materials/all-three.jpg", "materials/brick.jpg", "materials/grass.jpg", "materials/gravel.jpg"],
    },
    Example {
        name: "Paper",
        summary: "Grade whole sheets from coarse to fine.",
        credit: "Generated here, after Turtinen (2007)",
        files: &[],
    },
];

/// Opens the example as a project of its own, so that it never mixes with a person's images.
pub fn open(example: Example) {
    app().dialog.set(None);
    activity::start("Loading the example", async move |task| {
        let files = if example.files.is_empty() { paper(task).await? } else { photographs(example).await? };
        activity::settled(&[super::ADDING]).await;
        let is_free = app().listed.read_untracked().is_empty();
        if is_free || projects::begin_named(task, example.name).await {
            projects::suggest_name(example.name);
            let config = match example.name {
                "Materials" => {
                    Some(FeatureConfig { unit: Unit::Patch(16), scale: Scale::Native, ..FeatureConfig::default() })
                }
                "Paper" => Some(FeatureConfig::default()),
                _ => None,
            };
            super::add(task, files, Terms { config, ..Terms::default() }).await?;
        }
        Ok(())
    });
}

async fn photographs(example: Example) -> Result<Vec<Incoming>> {
    let fetch = async |path: &&str| {
        Ok(Incoming {
            name: (*path).into(),
            bytes: Slice::whole(browser::fetch(&format!("examples/{path}")).await?),
            modified: None,
        })
    };
    futures::future::try_join_all(example.files.iter().map(fetch)).await
}

async fn paper(task: Task) -> Result<Vec<Incoming>> {
    let sheets: Vec<Paper> = Paper::all().filter(|sheet| sheet.step % 4 == 0).collect();
    let (spans, pack) = pool::run(MakePaper(sheets.clone()), Attachments::default(), Some(task)).await?;
    let name = |sheet: &Paper| format!("paper/floc{:02}-{}{}-{:02}.png", sheet.class(), sheet.tx, sheet.ty, sheet.step);
    Ok(sheets
        .iter()
        .zip(spans)
        .map(|(sheet, span)| Incoming { name: name(sheet), bytes: pack.at(span), modified: None })
        .collect())
}
