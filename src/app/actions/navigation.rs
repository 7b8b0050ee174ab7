//! Moving about: between tabs, images and maps, and from a sample to those like it.

use super::{guide, painting};
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::tasks::SILENT;
use crate::platform::words::plural;
use crate::project::{OpenProject, Selection, Tab};
use crate::stages::labels::is_ignored;
use crate::stages::sample_set::SampleSet;
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::mapping::FindSimilar;
use textonic::labels::{Label, Origin};

/// The view stays on an image unless another has this many times as much of the selection.
const REVEAL_RATIO: usize = 3;
/// "Find similar" takes one sample in this many: at least a row of the gallery, and no more than can be looked through.
const SIMILAR_ONE_IN: usize = 50;
const MIN_SIMILAR: usize = 12;
const MAX_SIMILAR: usize = 2000;

pub fn show_tab(project: OpenProject, tab: Tab) {
    project.view.tab.set(tab);
    project.hovered.clear();
}

/// Goes to the next image for a step of 1, and to the previous for -1.
pub fn step_image(project: OpenProject, step: isize) {
    let current = project.view.image.get();
    let next = project.document.listed.with(|listed| {
        let place = listed.iter().position(|&id| Some(id) == current)?;
        listed.get(place.checked_add_signed(step)?).copied()
    });
    if let Some(id) = next {
        project.view.image.set(id);
    }
}

/// Makes it the sample last clicked, and shows its image.
pub fn focus(project: OpenProject, sample: u32) {
    project.focused.set(Some(sample));
    if let Some(library) = project.library.shown() {
        project.view.image.set(library.image_of(sample));
    }
}

/// If little of the selection is in the image in view, turns to the one that has most.
pub fn reveal_selection(project: OpenProject) {
    let Some(library) = project.library.shown() else { return };
    let mut counts = vec![0; library.images.len()];
    for sample in project.selection.with(Selection::samples) {
        counts[library.position_of_sample(sample)] += 1;
    }
    let here = project.view.image.get().and_then(|id| library.position(id)).map_or(0, |position| counts[position]);
    if let Some(fullest) = (0..counts.len()).max_by_key(|&position| counts[position])
        && counts[fullest] > REVEAL_RATIO * here
    {
        project.view.image.set(library.images[fullest]);
    }
    project.view.image.release();
}

/// Opens a map of samples of the shown library.
pub fn open_map_of(project: OpenProject, title: impl Into<String>, mut samples: Vec<u32>) {
    let library = project.library.shown();
    samples.retain(|&sample| library.as_ref().is_some_and(|library| library.has_data(sample)));
    let Some(library) = library.filter(|_| samples.len() >= 2) else {
        return project.notices.tell(format!("A map needs at least two {}.", plural(project.document.sample_noun())));
    };
    let origin = project.maps.top.get().map_or(Origin::Cluster, |set| set.origin);
    let config =
        project.refinement.config_for(&library, samples.iter().map(|&sample| library.image_of(sample)).dedup());
    project.maps.open(Arc::new(SampleSet::new(title, library, config, samples, origin)));
    project.selection.clear();
    project.view.tab.set(Tab::Label);
}

/// Opens a map of the samples with a wanted label.
pub fn open_map_where(project: OpenProject, title: String, is_wanted: impl Fn(Option<Label>) -> bool + 'static) {
    project.tasks.start(SILENT, async move |_| {
        let labels = project.labels.finished().await?;
        open_map_of(project, title, labels.samples_where(is_wanted));
        Ok(())
    });
}

pub fn drill_down(project: OpenProject) {
    let samples = project.selection.with(Selection::samples);
    open_map_of(project, project.document.counted_samples(samples.len()), samples);
}

/// Goes back up until `depth` drill-downs are left.
pub fn close_maps_to(project: OpenProject, depth: usize) {
    project.maps.close_to(depth);
    project.selection.clear();
    if project.guide.is_asking() {
        guide::show(project);
    }
}

/// A painting is on the old map, and would go with it, so the person is asked. Returns whether they let it go.
fn give_up_painting(project: OpenProject) -> bool {
    let agrees =
        browser::confirm("Your painting is on this map, and a new map will not have it. Remove it and rebuild?");
    if agrees {
        painting::remove_painted_map(project);
    }
    agrees
}

pub fn rebuild_maps(project: OpenProject) {
    if !project.document.has_painting() || give_up_painting(project) {
        project.maps.take_better_map();
        project.maps.rebuild();
    }
}

/// Shows the map of everything in the network's features.
pub fn show_better_map(project: OpenProject) {
    if !project.document.has_fast_painting() || give_up_painting(project) {
        project.maps.take_better_map();
    }
}

/// Selects the samples that are most like `seed`.
pub fn find_similar(project: OpenProject, seed: u32) {
    project.tasks.start("Finding similar samples", async move |task| {
        let (library, labels) = project.labelled_library().await?;
        let samples = labels.samples_where(|label| !is_ignored(label));
        let mut attachments = Attachments::default();
        let job = FindSimilar {
            store: library.attach(&project.refinement.config(&library), &mut attachments),
            patch_refs: library.index.patch_refs(&samples),
            seed: library.index.patch_ref(seed),
            count: (samples.len() / SIMILAR_ONE_IN).clamp(MIN_SIMILAR, MAX_SIMILAR),
        };
        let found = project.pool.reporting_to(task).run(job, attachments).await?;
        if project.library.require()? == library {
            project.selection.set(Selection::of(found.into_iter().map(|index| samples[index]), Origin::Cluster));
        }
        Ok(())
    });
}
