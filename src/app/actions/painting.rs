//! Giving samples labels, which are kept in the pixels of their images.

use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::sample_set::SomMap;
use leptos::prelude::*;
use std::collections::BTreeSet;
use std::sync::Arc;
use textonic::labels::{ClassId, Label, Layer, Origin};
use textonic::project::{Document, Paint, Record};
use textonic::train::PaintedMap;

pub const SUPERSEDED: &str = "Your newer labels now train the classifier. The painting stands in where there are none.";

/// The records that give each of the samples, which are rising, its label.
pub fn label_records(document: &Document, library: &Library, labelled: &[(u32, Label)], paint: Paint) -> Vec<Record> {
    let mut records = Vec::new();
    let mut rest = labelled;
    while let Some(&(first, _)) = rest.first() {
        let position = library.position_of_sample(first);
        let samples = library.index.samples(position);
        let (own, later) = rest.split_at(rest.partition_point(|&(sample, _)| (sample as usize) < samples.end));
        let mut by_patch = vec![None; samples.len()];
        for &(sample, label) in own {
            by_patch[sample as usize - samples.start] = Some(label);
        }
        let layer = Layer::from_patches(&library.index.layouts[position], |patch| by_patch[patch]);
        records.extend(document.paint(library.images[position], &layer, paint));
        rest = later;
    }
    records
}

/// Gives samples of the shown library a label, as one undo step. `with` belongs to the same step, as a new class does.
pub fn label_samples(project: OpenProject, samples: &[u32], label: Label, paint: Paint, with: Option<Record>) {
    let Some(library) = project.library.shown() else { return };
    let things = project.document.counted_samples(samples.len());
    let title = if paint == Paint::Erase { format!("Clear the labels of {things}") } else { format!("Label {things}") };
    let labelled: Vec<(u32, Label)> = samples.iter().map(|&sample| (sample, label)).collect();
    project
        .document
        .commit(title, |document| with.into_iter().chain(label_records(document, &library, &labelled, paint)));

    if paint == Paint::Over {
        let samples = samples.to_vec();
        project.tasks.start(SILENT, async move |_| {
            offer_to_replace(project, library, samples, label).await;
            Ok(())
        });
    }
}

/// Tells of the samples on which a stronger label stayed in place of `label`.
async fn offer_to_replace(project: OpenProject, library: Arc<Library>, mut samples: Vec<u32>, label: Label) {
    let is_still_shown = move || project.library.shown().as_ref() == Some(&library);
    let labels = project.labels.finished().await.ok().filter(|_| is_still_shown());
    let Some(labels) = labels else { return };
    samples.retain(|&sample| {
        labels.of(sample).is_some_and(|kept| kept.origin > label.origin && kept.class != label.class)
    });
    if samples.is_empty() {
        return;
    }
    let text =
        format!("{} kept a label that was given more directly.", project.document.counted_samples(samples.len()));
    let replace = move || {
        if is_still_shown() && project.document.class(label.class).is_some() {
            label_samples(project, &samples, label, Paint::Replace, None);
        }
    };
    project.notices.offer(text, "Replace those too", replace);
}

/// Commits the classes of the nodes of a map, of which those in `stroke` were just painted.
///
/// Weak labels on those follow the stroke, so that it still holds when newer labels take the painting's place.
pub fn paint_map(project: OpenProject, som: &SomMap, classes: Vec<Option<ClassId>>, stroke: &BTreeSet<usize>) {
    let Some(set) = project.maps.top.get() else { return };
    let labels = project.labels.shown();
    let mut relabelled = Vec::new();
    for (node, class) in stroke.iter().filter_map(|&node| Some((node, classes[node]?))) {
        let differs = |&sample: &u32| labels.of(sample).is_some_and(|label| label.class != class);
        relabelled.extend(som.members(node).filter(differs).map(|own| (own, Label { class, origin: Origin::Cluster })));
    }
    relabelled.sort_unstable();
    let has_class = classes.iter().any(Option::is_some);
    let map = PaintedMap::new(set.config.clone(), som.layout.fitted_som.clone(), classes);
    project.document.commit("Paint the map", |document| {
        let painted = Record::Painted(has_class.then(|| map.into()));
        label_records(document, &set.library, &relabelled, Paint::Over).into_iter().chain([painted])
    });
}

pub fn remove_painted_map(project: OpenProject) {
    project.document.commit("Remove the painting", |_| [Record::Painted(None)]);
}
