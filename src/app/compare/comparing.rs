//! Chooses the samples to compare on, and maps and scores them in other features.

use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::features::attach_store;
use crate::stages::labels::{SampleLabels, accepted_class, is_ignored};
use crate::stages::library::Library;
use crate::stages::sample_set::SomMap;
use std::sync::Arc;
use textonic::features::{FeatureConfig, FeatureSpec};
use textonic::jobs::mapping::Compare;
use textonic::labels::{IGNORED, PatchRef};
use textonic::learn::comparison::Comparison;
use textonic::math::Random;
use textonic::project::ImageId;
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
    /// The project's, which numbers the samples.
    pub library: Arc<Library>,
}

impl PartialEq for Compared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.som.layout, &other.som.layout)
    }
}

/// Labelled samples first, as the figures need them, and then others. Rising.
fn choose_samples(library: &Library, labels: &SampleLabels) -> Vec<u32> {
    let mut random = Random::new(0);
    let samples_of = |position: usize| library.index.samples(position).map(|sample| sample as u32);
    let is_labelled = |sample: u32| accepted_class(labels.of(sample)).is_some_and(|class| class != IGNORED);
    let mut positions: Vec<usize> = (0..library.images.len()).collect();
    random.shuffle(&mut positions);
    let (with_labels, without): (Vec<usize>, Vec<usize>) =
        positions.into_iter().partition(|&position| samples_of(position).any(is_labelled));
    let max_images = if library.config.unit.is_patch() { MAX_IMAGES } else { MAX_SAMPLES };
    let samples = with_labels.into_iter().chain(without).take(max_images).flat_map(samples_of);
    let (labelled, others): (Vec<u32>, Vec<u32>) =
        samples.filter(|&sample| !is_ignored(labels.of(sample))).partition(|&sample| is_labelled(sample));
    let mut chosen = random.choose(&labelled, (MAX_SAMPLES / 2).max(MAX_SAMPLES.saturating_sub(others.len())));
    chosen.extend(random.choose(&others, MAX_SAMPLES - chosen.len()));
    chosen.sort_unstable();
    chosen
}

pub async fn compare(
    project: OpenProject,
    task: Task,
    features: FeatureSpec,
    settings: MapSettings,
) -> Result<Compared> {
    let (library, labels) = project.labelled_library().await?;
    let config = FeatureConfig { features, ..library.config.clone() };
    let samples = choose_samples(&library, &labels);

    // The job gets the features of these images only, and numbers them from 0.
    let mut images: Vec<ImageId> = Vec::new();
    let mut patch_refs = Vec::new();
    for &sample in &samples {
        let id = library.image_of(sample);
        if images.last() != Some(&id) {
            images.push(id);
        }
        patch_refs.push(PatchRef { image: images.len() as u32 - 1, ..library.index.patch_ref(sample) });
    }
    if let Some(unreadable) = project.features.extract(task, &config, &images, || ()).await?.into_iter().next() {
        return Err(unreadable.error);
    }
    let config_key = key_of(&config);
    let locations: Option<Vec<_>> = images.iter().map(|&id| project.features.find(config_key, id)).collect();
    let locations = locations.ok_or_else(|| error!("the images changed meanwhile"))?;

    let mut attachments = Attachments::default();
    let store = attach_store(&config, &locations, &mut attachments);
    let labels = samples.iter().map(|&sample| accepted_class(labels.of(sample))).collect();
    let result =
        project.pool.reporting_to(task).run(Compare { store, patch_refs, labels, settings }, attachments).await?;
    let som = SomMap { layout: Arc::new(result.layout), samples: Arc::new(samples) };
    Ok(Compared { som, comparison: result.comparison, library })
}
