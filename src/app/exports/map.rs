//! The map as a picture, and its coordinates and features as numbers.

use super::download;
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::project::OpenProject;
use crate::stages::labels::accepted_class;
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SampleSet;
use leptos::prelude::*;
use textonic::error;
use textonic::exchange::feature_table::Captions;
use textonic::jobs::exporting::Features;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Numbers {
    Coordinates,
    Features,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Csv,
    Npy,
}

pub fn picture(project: OpenProject) {
    match browser::element("[data-testid=map]") {
        Some(canvas) => browser::download_canvas(&canvas, &download::file_name(project, "-map.png")),
        None => project.notices.tell("Open the Label tab first, so that the map is shown."),
    }
}

/// A row for each sample of the map in view.
pub fn numbers(project: OpenProject, numbers: Numbers, format: Format) {
    project.tasks.start("Exporting numbers", async move |task| {
        if numbers == Numbers::Features {
            project.refinement.finished().await?;
        }
        let (library, labels) = project.labelled_library().await?;
        let not_ready = || error!("the map is not ready; open the Label tab and wait for it");
        let set = project.maps.top.get().ok_or_else(not_ready)?;
        let coordinates = match numbers {
            Numbers::Coordinates => Some(coordinates(project, &set).ok_or_else(not_ready)?),
            Numbers::Features => None,
        };
        let captions = (format == Format::Csv).then(|| {
            let class_name = |&sample: &u32| {
                accepted_class(labels.of(sample)).map_or(String::new(), |class| project.document.class_name(class))
            };
            Captions {
                names: library.images.iter().map(|&id| project.document.title(id)).collect(),
                layouts: library.index.layouts.clone(),
                labels: set.samples.iter().map(class_name).collect(),
            }
        });
        let mut attachments = Attachments::default();
        let store = library.attach(&project.refinement.config(&library), &mut attachments);
        let job = Features { store, patch_refs: set.patch_refs(), coordinates, captions };
        let reply = project.pool.reporting_to(task).run_for_blob(job, attachments).await?;
        download::file(project, &format!("-{numbers}.{format}"), &reply.blob);
        Ok(())
    });
}

/// Where each sample is on the chosen kind of map, if that is finished.
fn coordinates(project: OpenProject, set: &SampleSet) -> Option<Vec<[f32; 2]>> {
    match project.view.map_kind.get() {
        MapKind::Isomap => {
            let embedding = project.maps.isomap.get().filter(|embedding| embedding.samples == set.samples)?;
            Some(embedding.isomap.points.clone())
        }
        MapKind::Som => {
            let som = project.maps.som.get()?;
            Some(som.layout.winners.iter().map(|winner| som.lattice().position(winner.index as usize)).collect())
        }
    }
}
