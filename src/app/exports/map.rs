//! The map as a picture, and its coordinates and features as numbers.

use super::download;
use crate::pipeline::library::{self};
use crate::pipeline::maps;
use crate::platform::activity::{self};
use crate::platform::blobs::Attachments;
use crate::platform::{browser, notices, pool};
use crate::state::{MapKind, app};
use crate::store::projects::session;
use leptos::prelude::*;
use textonic::error;
use textonic::exchange::feature_table::Captions;
use textonic::exchange::names;
use textonic::jobs::exporting::Features;

pub fn map_picture() {
    match browser::element("[data-testid=map]") {
        Some(canvas) => browser::download_canvas(
            &canvas,
            &format!("{}-map.png", names::safe_part(&session().project.read_untracked().name)),
        ),
        None => notices::tell("Open the Label tab first, so that the map is shown."),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Table {
    Coordinates,
    Features,
}

pub fn numbers(kind: Table, as_csv: bool) {
    activity::start("Exporting numbers", async move |task| {
        let library = library::ready()?;
        let not_ready = || error!("the map is not ready; open the Label tab and wait for it");
        let level = maps::top().ok_or_else(not_ready)?;
        let coordinates = match (kind, app().map_kind.get_untracked()) {
            (Table::Features, _) => None,
            (_, MapKind::Isomap) => Some(
                level
                    .isomap
                    .filter(|(_, one)| one.samples == level.samples)
                    .ok_or_else(not_ready)?
                    .1
                    .map
                    .points
                    .clone(),
            ),
            (_, MapKind::Som) => {
                let (_, layout) = level.som.ok_or_else(not_ready)?;
                Some(
                    layout
                        .winners
                        .iter()
                        .map(|winner| layout.fitted_som.som.lattice.position(winner.index as usize))
                        .collect(),
                )
            }
        };
        let captions = as_csv.then(|| {
            let label = |&sample: &u32| {
                app().labels.read_untracked()[sample as usize]
                    .map_or(String::new(), |label| app().class_name(label.class))
            };
            Captions {
                names: library.ids.iter().map(|&id| app().title(id)).collect(),
                layouts: library.sample_index.layouts.clone(),
                labels: level.samples.iter().map(label).collect(),
            }
        });
        let mut attachments = Attachments::default();
        let job = Features {
            store: library.store(&mut attachments),
            patch_refs: library.sample_index.patch_refs(&level.samples),
            coordinates,
            captions,
        };
        let ending = format!(
            "-{}.{}",
            if kind == Table::Features { "features" } else { "coordinates" },
            if as_csv { "csv" } else { "npy" }
        );
        download(&pool::run(job, attachments, Some(task)).await?.1, &ending);
        Ok(())
    });
}
