//! The label of each sample, worked out again only for the images whose layer has changed.

use crate::platform::{key_of, shared};
use crate::state::app;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::labels::{IGNORED, Label, Layer};

#[derive(Default)]
struct Seen {
    library: Option<u64>,
    /// For each image of the library, the layer that its labels came from and the key of its content.
    layers: Vec<Option<(Arc<Layer>, u64)>>,
}

shared!(fn seen() -> StoredValue<Seen>);

pub fn refresh() {
    let library = app().library.get_untracked();
    let document = app().document.read_untracked();
    let mut seen = seen().write_value();
    if seen.library != library.as_ref().map(|library| library.key) {
        *seen = Seen {
            library: library.as_ref().map(|library| library.key),
            layers: vec![None; library.as_ref().map_or(0, |one| one.ids.len())],
        };
        app().labels.set(vec![None; library.as_ref().map_or(0, |library| library.sample_index.count())]);
    }
    let Some(library) = library else { return };
    let app = app();
    let mut all = None;
    for (image, (id, known)) in library.ids.iter().zip(&mut seen.layers).enumerate() {
        let layer = document.labels.get(id);
        if layer.map(Arc::as_ptr) != known.as_ref().map(|(layer, _)| Arc::as_ptr(layer)) {
            *known = layer.map(|layer| (layer.clone(), key_of(layer)));
            let labels = &mut all.get_or_insert_with(|| app.labels.write())[library.sample_index.samples(image)];
            match layer {
                Some(layer) => labels.copy_from_slice(&layer.patch_labels(&library.sample_index.layouts[image])),
                None => labels.fill(None),
            }
        }
    }
}

/// Stands for all the labels of the library's images.
pub fn key() -> u64 {
    key_of(&seen().read_value().layers.iter().map(|layer| layer.as_ref().map(|(_, key)| *key)).collect::<Vec<_>>())
}

pub fn samples_where(wanted: impl Fn(Option<Label>) -> bool) -> Vec<u32> {
    (0..)
        .zip(app().labels.read_untracked().iter())
        .filter(|(_, label)| wanted(**label))
        .map(|(sample, _)| sample)
        .collect()
}

pub fn is_ignored(label: Option<Label>) -> bool {
    label.is_some_and(|label| label.class == IGNORED)
}
