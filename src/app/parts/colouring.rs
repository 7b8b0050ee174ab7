//! The colour of each sample on a map.

use crate::draw::pen::ramp;
use crate::project::{Colouring, OpenProject};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::labels::{Class, Label, Origin};
use textonic::learn::prediction::Prediction;
use textonic::project::ImageEntry;

/// The top of the scale on which a [`Shade`] of confidence or time lies.
const SCALE_MAX: f32 = 255.0;
/// Images and folders get this many colours, which then repeat. More could not be told apart.
const SOURCE_COLOURS: u16 = 40;

/// A class, an image or a folder by its number, or a place on a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shade {
    pub value: u16,
    /// It is a mere suggestion.
    pub is_faint: bool,
}

impl Shade {
    pub fn plain(value: u16) -> Self {
        Self { value, is_faint: false }
    }

    fn on_scale(share: f32) -> Self {
        Self::plain((SCALE_MAX * share) as u16)
    }
}

/// Something of each image of the shown library.
fn of_each_image<T>(project: OpenProject, read: impl Fn(&ImageEntry) -> T) -> Vec<T> {
    let Some(library) = project.library.shown() else { return Vec::new() };
    // The library may still have an image that was just removed.
    let gone = ImageEntry::default();
    let document = project.document.content.read_untracked();
    library.images.iter().map(|id| read(document.images.get(id).unwrap_or(&gone))).collect()
}

/// The name of each image, or of its folder.
fn source_of_each_image(project: OpenProject, colouring: Colouring) -> Vec<String> {
    of_each_image(project, |entry| if colouring == Colouring::Folder { entry.folder() } else { &entry.name }.to_owned())
}

/// The names of the images or the folders, in the order of their shades.
pub fn sources(project: OpenProject, colouring: Colouring) -> Vec<String> {
    source_of_each_image(project, colouring).into_iter().sorted().dedup().collect()
}

/// When the first and the last image were taken, in seconds since 1970.
pub fn time_span(project: OpenProject) -> Option<(i64, i64)> {
    of_each_image(project, |entry| entry.header.taken).into_iter().flatten().minmax().into_option()
}

pub fn shades(project: OpenProject, colouring: Colouring, samples: &[u32]) -> Vec<Option<Shade>> {
    let by_prediction = |shade: fn(&Prediction) -> Option<Shade>| {
        let predictions = project.predictions.shown.get().unwrap_or_default();
        samples.iter().map(|&sample| predictions.get(sample as usize).and_then(shade)).collect()
    };
    let by_image = |shades: Vec<Option<Shade>>| {
        let library = project.library.shown();
        samples.iter().map(|&sample| shades[library.as_ref()?.position_of_sample(sample)]).collect()
    };
    match colouring {
        Colouring::Label => {
            let labels = project.labels.shown();
            let shade = |label: Label| Shade { value: label.class, is_faint: label.origin == Origin::Suggested };
            samples.iter().map(|&sample| labels.of(sample).map(shade)).collect()
        }
        Colouring::Prediction => by_prediction(|prediction| prediction.known_class().map(Shade::plain)),
        Colouring::Confidence => by_prediction(|prediction| Some(Shade::on_scale(prediction.known_confidence()))),
        Colouring::Image | Colouring::Folder => {
            let sorted = sources(project, colouring);
            let shade = |name: &String| sorted.binary_search(name).ok().map(|rank| Shade::plain(rank as u16));
            by_image(source_of_each_image(project, colouring).iter().map(shade).collect())
        }
        Colouring::Time => {
            let (first, last) = time_span(project).unwrap_or_default();
            let span = (last as f64 - first as f64).max(1.0);
            let shade = |taken: i64| Shade::on_scale(((taken as f64 - first as f64) / span) as f32);
            by_image(of_each_image(project, |entry| entry.header.taken.map(shade)))
        }
    }
}

/// A function from the value of a shade to its colour.
pub fn palette(project: OpenProject, colouring: Colouring) -> Box<dyn Fn(u16) -> [u8; 3]> {
    match colouring {
        Colouring::Label | Colouring::Prediction => {
            let classes = project.document.palette();
            Box::new(move |class| classes.colour(class))
        }
        Colouring::Confidence | Colouring::Time => Box::new(|value| ramp(f32::from(value) / SCALE_MAX)),
        Colouring::Image | Colouring::Folder => {
            let mut stand_ins = Vec::new();
            for id in 0..SOURCE_COLOURS {
                stand_ins.push(Class::new(id, "", &stand_ins));
            }
            Box::new(move |rank| stand_ins[usize::from(rank % SOURCE_COLOURS)].colour)
        }
    }
}
