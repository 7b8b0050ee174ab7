//! Giving samples labels, which are kept in the pixels of their images.

use crate::project::OpenProject;
use crate::stages::library::Library;
use textonic::labels::{Label, Layer};
use textonic::project::{Document, Paint, Record};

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
    let before = project.labels.shown();
    let is_protected = |&sample: &u32| {
        before
            .of(sample)
            .is_some_and(|old| paint == Paint::Over && old.origin > label.origin && old.class != label.class)
    };
    let protected: Vec<u32> = samples.iter().copied().filter(is_protected).collect();

    let things = project.document.counted_samples(samples.len());
    let title = if paint == Paint::Erase { format!("Clear the labels of {things}") } else { format!("Label {things}") };
    let labelled: Vec<(u32, Label)> = samples.iter().map(|&sample| (sample, label)).collect();
    project
        .document
        .commit(title, |document| with.into_iter().chain(label_records(document, &library, &labelled, paint)));

    if !protected.is_empty() {
        let things = project.document.counted_samples(protected.len());
        let replace = move || {
            if project.library.shown().as_ref() == Some(&library) && project.document.class(label.class).is_some() {
                label_samples(project, &protected, label, Paint::Replace, None);
            }
        };
        project.notices.offer(
            format!("{things} kept a label that was given more directly."),
            "Replace those too",
            replace,
        );
    }
}

pub fn remove_painted_map(project: OpenProject) {
    project.document.commit("Remove the painting", |_| [Record::Painted(None)]);
}
