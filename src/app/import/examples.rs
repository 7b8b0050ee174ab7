//! The examples: two sets of photographs that ship with the site, and paper, flawed parts and a belt that are made here.

use super::{ImportOptions, Incoming, add_data_set, add_files};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::pool::Pool;
use crate::platform::{browser, camera};
use crate::project::{OpenProject, Tab};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::{FeatureConfig, Scale};
use textonic::imaging::synthetic::Paper;
use textonic::jobs::defects::MakeParts;
use textonic::jobs::importing::MakePaper;
use textonic::labels::{Unit, find_or_add_class};
use textonic::project::Record;

/// Every fourth sheet is enough to show the grades, and is made in a moment.
const PAPER_STEP: usize = 4;

#[derive(Clone, Copy)]
enum Source {
    /// Paths below `examples/`.
    Photographs(&'static [&'static str]),
    Paper,
    /// Pieces of the material at this path, laid out as a data set.
    Parts(&'static str),
    Belt,
}

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    /// Its picture below `examples/`.
    pub cover: &'static str,
    pub summary: &'static str,
    pub credit: &'static str,
    /// In place of the one that would be proposed for its images.
    config: fn() -> Option<FeatureConfig>,
    source: Source,
}

pub const EXAMPLES: [Example; 5] = [LANDSCAPES, MATERIALS, PAPER, DEFECTS, BELT];

pub const LANDSCAPES: Example = Example {
    name: "Landscapes",
    cover: "landscapes",
    summary: "Tell sky, rock, trees and grass apart in photographs.",
    credit: "Photos by Aitzol Berasategi, CC BY 4.0, scaled down",
    config: || None,
    source: Source::Photographs(&[
        "landscapes/aitzgorri.jpg",
        "landscapes/life.jpg",
        "landscapes/picosdeeuropa.jpg",
        "landscapes/sunset.jpg",
    ]),
};

const MATERIALS: Example = Example {
    name: "Materials",
    cover: "materials",
    summary: "Sort patches of brick, grass and gravel by texture alone.",
    credit: "By ambientCG and linolafett, CC0, from scikit-image",
    config: || Some(FeatureConfig { unit: Unit::Patch(16), scale: Scale::Native, ..FeatureConfig::default() }),
    source: Source::Photographs(&[
        "materials/all-three.jpg",
        "materials/brick.jpg",
        "materials/grass.jpg",
        "materials/gravel.jpg",
    ]),
};

pub const PAPER: Example = Example {
    name: "Paper",
    cover: "paper",
    summary: "Grade whole sheets from coarse to fine.",
    credit: "Generated here, after Turtinen (2007)",
    config: || Some(FeatureConfig::default()),
    source: Source::Paper,
};

pub const DEFECTS: Example = Example {
    name: "Defects",
    cover: "defects",
    summary: "Find scratches, holes and stains from good pieces alone.",
    credit: "Flaws generated here, on gravel by ambientCG, CC0",
    config: || Some(FeatureConfig::default().for_parts()),
    source: Source::Parts("materials/gravel.jpg"),
};

pub const BELT: Example = Example {
    name: "Belt",
    cover: "materials",
    summary: "Watch grass and gravel drift by, and brick raise an alarm.",
    credit: MATERIALS.credit,
    config: || Some(FeatureConfig::for_camera()),
    source: Source::Belt,
};

impl Example {
    pub async fn files(self, pool: Pool) -> Result<Vec<Incoming>> {
        match self.source {
            Source::Photographs(paths) => futures::future::try_join_all(paths.iter().copied().map(photograph)).await,
            Source::Paper => paper(pool).await,
            Source::Parts(path) => parts(pool, path).await,
            Source::Belt => {
                let frames = camera::belt_frames().await?.into_iter();
                Ok(frames.map(|(path, blob)| Incoming::new(path, Slice::whole(blob))).collect())
            }
        }
    }

    /// Adds its files to an empty project.
    pub fn add_to(self, project: OpenProject, title: &'static str, files: Vec<Incoming>) {
        let options = || ImportOptions { config: (self.config)(), ..ImportOptions::default() };
        match self.source {
            Source::Photographs(_) | Source::Paper => add_files(project, title, files, options()),
            Source::Parts(_) => add_data_set(project, title, files),
            Source::Belt => {
                let take = |file: &Incoming| file.name.rsplit_once('/').unwrap_or_default().0.to_owned();
                let mut classes = Vec::new();
                for (name, frames) in &files.into_iter().chunk_by(take) {
                    let label = Some(find_or_add_class(&mut classes, name.split_once('/').unwrap_or_default().0));
                    project.document.amend(vec![Record::Classes(classes.clone())]);
                    add_files(
                        project,
                        title,
                        frames.collect(),
                        ImportOptions { label, group: Some(name), ..options() },
                    );
                }
            }
        }
        let is_belt = matches!(self.source, Source::Belt);
        project.view.wants_belt.set(is_belt);
        project.view.tab.set(if is_belt { Tab::Live } else { Tab::Label });
    }
}

async fn photograph(path: &str) -> Result<Incoming> {
    Ok(Incoming::new(path, Slice::whole(browser::fetch(&format!("examples/{path}")).await?)))
}

async fn parts(pool: Pool, material: &str) -> Result<Vec<Incoming>> {
    let mut attachments = Attachments::default();
    let reply = pool.run_for_blob(MakeParts(attachments.add(&photograph(material).await?.bytes)), attachments).await?;
    Ok(reply.output.into_iter().map(|(path, span)| Incoming::new(path, reply.blob.at(span))).collect())
}

async fn paper(pool: Pool) -> Result<Vec<Incoming>> {
    let sheets: Vec<Paper> = Paper::all().filter(|sheet| (sheet.step as usize).is_multiple_of(PAPER_STEP)).collect();
    let reply = pool.run_for_blob(MakePaper(sheets.clone()), Attachments::default()).await?;
    let name = |sheet: &Paper| format!("paper/floc{:02}-{}{}-{:02}.png", sheet.class(), sheet.tx, sheet.ty, sheet.step);
    Ok(sheets.iter().zip(reply.output).map(|(sheet, span)| Incoming::new(name(sheet), reply.blob.at(span))).collect())
}
