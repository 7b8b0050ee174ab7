//! The examples: two sets of photographs that ship with the site, and paper and flawed parts that are generated here.

use super::incoming::Incoming;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::pool::Pool;
use textonic::Result;
use textonic::features::{FeatureConfig, Scale};
use textonic::imaging::synthetic::Paper;
use textonic::jobs::defects::MakeParts;
use textonic::jobs::importing::MakePaper;
use textonic::labels::Unit;

/// Every fourth sheet is enough to show the grades, and is made in a moment.
const PAPER_STEP: usize = 4;

#[derive(Clone, Copy)]
enum Source {
    /// Paths below `examples/`.
    Photographs(&'static [&'static str]),
    Paper,
    /// Pieces of the material at this path, laid out as a data set.
    Parts(&'static str),
}

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    pub summary: &'static str,
    pub credit: &'static str,
    /// In place of the one that would be proposed for its images.
    pub config: fn() -> Option<FeatureConfig>,
    source: Source,
}

pub const EXAMPLES: [Example; 4] = [
    Example {
        name: "Landscapes",
        summary: "Tell sky, rock, trees and grass apart in photographs.",
        credit: "Photos by Aitzol Berasategi, CC BY 4.0, scaled down",
        config: || None,
        source: Source::Photographs(&[
            "landscapes/aitzgorri.jpg",
            "landscapes/life.jpg",
            "landscapes/picosdeeuropa.jpg",
            "landscapes/sunset.jpg",
        ]),
    },
    Example {
        name: "Materials",
        summary: "Sort patches of brick, grass and gravel by texture alone.",
        credit: "By ambientCG and linolafett, CC0, from scikit-image",
        config: || Some(FeatureConfig { unit: Unit::Patch(16), scale: Scale::Native, ..FeatureConfig::default() }),
        source: Source::Photographs(&[
            "materials/all-three.jpg",
            "materials/brick.jpg",
            "materials/grass.jpg",
            "materials/gravel.jpg",
        ]),
    },
    Example {
        name: "Paper",
        summary: "Grade whole sheets from coarse to fine.",
        credit: "Generated here, after Turtinen (2007)",
        config: || Some(FeatureConfig::default()),
        source: Source::Paper,
    },
    Example {
        name: "Defects",
        summary: "Find scratches, holes and stains from good pieces alone.",
        credit: "Flaws generated here, on gravel by ambientCG, CC0",
        config: || Some(FeatureConfig::default().for_parts()),
        source: Source::Parts("materials/gravel.jpg"),
    },
];

impl Example {
    pub async fn files(self, pool: Pool) -> Result<Vec<Incoming>> {
        match self.source {
            Source::Photographs(paths) => futures::future::try_join_all(paths.iter().copied().map(photograph)).await,
            Source::Paper => paper(pool).await,
            Source::Parts(path) => parts(pool, path).await,
        }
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
