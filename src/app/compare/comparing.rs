//! Chooses the samples to compare on, and maps and scores them in other features.

use crate::actions::settings::refitted;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::features::attach_store;
use crate::stages::labels::{accepted_class, is_ignored};
use crate::stages::library::Library;
use crate::stages::refining::refine;
use crate::stages::sample_set::SomMap;
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::{FeatureConfig, FeatureSpec};
use textonic::jobs::mapping::Compare;
use textonic::jobs::rasterising::LabelPatches;
use textonic::labels::{ClassId, Layer, Layout, PatchRef};
use textonic::learn::comparison::Comparison;
use textonic::math::Random;
use textonic::project::{Document, ImageId};
use textonic::train::MapSettings;
use textonic::{Result, error};

/// Enough for steady figures, and mapped in about a second.
const MAX_SAMPLES: usize = 2000;
/// Patches come from at most this many images, as each must be read again for every preset.
const MAX_IMAGES: usize = 16;

/// The samples in one preset's features.
pub struct Compared {
    pub som: SomMap,
    pub comparison: Comparison,
    /// What the project gets by adopting the preset.
    pub config: FeatureConfig,
    /// How many places were drawn. Several may lie in one of its patches.
    pub places: usize,
    /// The project's, which numbers the samples.
    pub library: Arc<Library>,
}

impl PartialEq for Compared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.som.layout, &other.som.layout)
    }
}

/// A point in one of the compared images. Each preset is judged by its own sample there.
#[derive(Clone, Copy)]
struct Place {
    /// An index into those images.
    image: usize,
    at: [f32; 2],
    class: Option<ClassId>,
}

/// Labelled images first, as the figures need them, and then others. In the library's order.
fn choose_images(document: &Document, library: &Library) -> Vec<ImageId> {
    let mut images = library.images.clone();
    Random::new(0).shuffle(&mut images);
    let is_labelled = |id| document.layer(id).is_some_and(|layer| layer.is_taught());
    images.sort_by_cached_key(|&id| !is_labelled(id));
    images.truncate(if library.config.unit.is_patch() { MAX_IMAGES } else { MAX_SAMPLES });
    images.sort_unstable();
    images
}

fn layouts(library: &Library, images: &[ImageId], config: &FeatureConfig) -> Vec<Layout> {
    let own = images.iter().filter_map(|&id| Some(library.index.layouts[library.position(id)?]));
    own.map(|layout| config.layout(layout.width, layout.height)).collect()
}

/// Labelled places first, and then others. They lie on the patches of the default features, whichever are in use, so
/// that adopting a preset changes no figure.
async fn choose_places(project: OpenProject, library: &Library, images: &[ImageId]) -> Result<Vec<Place>> {
    let layouts = layouts(library, images, &refitted(project, |config| config.features = FeatureSpec::default()));
    let layer =
        |&id: &ImageId| project.document.content.read().layer(id).cloned().unwrap_or(Arc::new(Layer::default()));
    let job = LabelPatches(layouts.iter().copied().zip(images.iter().map(layer)).collect());
    let mut places = Vec::new();
    for (image, runs) in project.pool.run(job, Attachments::default()).await?.into_iter().enumerate() {
        let labels = runs.into_iter().flat_map(|(len, label)| std::iter::repeat_n(label, len as usize)).enumerate();
        let empty =
            library.position(images[image]).map(|at| library.empty_pixels(at).on(&layouts[image])).unwrap_or_default();
        for (patch, label) in labels.filter(|&(patch, label)| !is_ignored(label) && !empty.covers_patch(patch)) {
            places.push(Place { image, at: layouts[image].centre(patch), class: accepted_class(label) });
        }
    }
    let (labelled, others): (Vec<Place>, Vec<Place>) = places.into_iter().partition(|place| place.class.is_some());
    let mut random = Random::new(0);
    let mut chosen = random.choose(&labelled, (MAX_SAMPLES / 2).max(MAX_SAMPLES.saturating_sub(others.len())));
    chosen.extend(random.choose(&others, MAX_SAMPLES - chosen.len()));
    Ok(chosen)
}

pub async fn compare(
    project: OpenProject,
    task: Task,
    features: FeatureSpec,
    settings: MapSettings,
) -> Result<Compared> {
    let library = project.library.require()?;
    let config = refitted(project, |config| config.features = features);
    let images = choose_images(&project.document.content.read(), &library);
    let places = choose_places(project, &library, &images).await?;

    // The job gets the features of these images only, and numbers them from 0.
    let layouts = layouts(&library, &images, &config);
    let located = |&Place { image, at, class }: &Place| {
        let patch_ref = PatchRef { image: image as u32, patch: layouts[image].patch_at(at[0], at[1])? as u32 };
        Some((patch_ref, library.sample_at(images[image], at)?, class))
    };
    // A patch that came twice would be its own nearest neighbour.
    let located = places.iter().filter_map(located).unique_by(|(patch_ref, ..)| *patch_ref).sorted();
    let (patch_refs, samples, labels): (Vec<_>, Vec<_>, Vec<_>) = located.multiunzip();

    let fast = config.fast();
    if let Some(unreadable) = project.features.extract(task, &fast, &images, || ()).await?.into_iter().next() {
        return Err(unreadable.error);
    }
    refine(project.services(), project.document, project.tokens, task, &config, &images, &Vec::new).await?;
    let config_key = key_of(&fast);
    let locations: Option<Vec<_>> = images.iter().map(|&id| project.features.find(config_key, id)).collect();
    let locations = locations.ok_or_else(|| error!("the images changed meanwhile"))?;

    let mut attachments = Attachments::default();
    let store = attach_store(&config, images.iter().copied().zip(&locations), project.tokens, &mut attachments);
    let result =
        project.pool.reporting_to(task).run(Compare { store, patch_refs, labels, settings }, attachments).await?;
    let som = SomMap { layout: Arc::new(result.layout), samples: Arc::new(samples) };
    Ok(Compared { som, comparison: result.comparison, config, places: places.len(), library })
}
