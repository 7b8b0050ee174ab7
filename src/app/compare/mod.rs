//! The Compare tab: feature presets side by side on the same samples.

mod column;

use crate::pipeline::library::{self, Library};
use crate::pipeline::{self, labels, packs};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{key_of, pool, shared};
use crate::state::{MapKind, Tab, app};
use crate::widgets::{self, counted};
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::features::{FeatureSpec, PRESETS};
use textonic::jobs::mapping::{self, Compare, SomLayout};
use textonic::labels::PatchRef;
use textonic::labels::{IGNORED, Origin};
use textonic::learn::comparison::Comparison;
use textonic::math::Random;
use textonic::{Result, error};

const MAX_SAMPLES: usize = 2000;
/// Patches come from at most this many images, as each must be described again for every preset.
const MAX_IMAGES: usize = 16;
const MAX_COLUMNS: usize = 4;

pub struct Compared {
    samples: Vec<u32>,
    layout: SomLayout,
    comparison: Comparison,
}

#[derive(Clone, Copy, Default)]
struct Columns {
    specs: RwSignal<Vec<FeatureSpec>>,
    /// By the key of the library, labels and settings, and then by spec.
    results: RwSignal<(u64, HashMap<String, Arc<Compared>>)>,
    kind: RwSignal<MapKind>,
}

shared!(fn columns() -> Columns);

/// The maps name samples of one library, and go with it.
pub fn forget_results() {
    columns().results.set(Default::default());
}

pub fn forget_all() {
    columns().specs.write().clear();
}

/// Labelled samples first, as the figures need them, and then others.
fn choose_samples(library: &Library) -> Vec<u32> {
    let mut random = Random::new(0);
    let labels = app().labels.read_untracked();
    let is_labelled =
        |sample: usize| labels[sample].is_some_and(|label| label.origin != Origin::Suggested && label.class != IGNORED);
    let mut images: Vec<usize> = (0..library.ids.len()).collect();
    random.shuffle(&mut images);
    images.sort_by_cached_key(|&image| u64::from(!library.sample_index.samples(image).any(is_labelled)));
    images.truncate(if library.config.unit.is_patch() { MAX_IMAGES } else { MAX_SAMPLES });
    let samples = images
        .into_iter()
        .flat_map(|image| library.sample_index.samples(image))
        .filter(|&sample| !labels::is_ignored(labels[sample]));
    let (labelled, others): (Vec<usize>, Vec<usize>) = samples.partition(|&sample| is_labelled(sample));
    let labelled = random.choose(&labelled, (MAX_SAMPLES / 2).max(MAX_SAMPLES.saturating_sub(others.len())));
    itertools::sorted_unstable(random.choose(&others, MAX_SAMPLES - labelled.len()).into_iter().chain(labelled))
        .map(|sample| sample as u32)
        .collect()
}

async fn compare(task: Task, library: &Library, features: FeatureSpec) -> Result<Compared> {
    let config = FeatureConfig { features, ..library.config.clone() };
    let samples = choose_samples(library);
    let key = key_of(&config);
    let patch_refs = library.sample_index.patch_refs(&samples);
    let images: Vec<&[PatchRef]> = patch_refs.chunk_by(|a, b| a.image == b.image).collect();
    let ids = || images.iter().map(|patch_refs| library.ids[patch_refs[0].image as usize]);
    let errors = packs::describe(task, &config, ids().filter(|&id| !packs::has(key, id)).collect(), || ()).await?;
    errors.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))?;
    let shelved: Vec<_> = ids()
        .map(|id| packs::find(key, id))
        .collect::<Option<_>>()
        .ok_or_else(|| error!("the images changed meanwhile"))?;
    let label = |&sample: &u32| {
        app().labels.read_untracked()[sample as usize]
            .filter(|label| label.origin != Origin::Suggested)
            .map(|label| label.class)
    };
    let mut attachments = Attachments::default();
    let job = Compare {
        store: packs::store(&config, &shelved, &mut attachments),
        patch_refs: (0..)
            .zip(&images)
            .flat_map(|(image, patch_refs)| patch_refs.iter().map(move |patch_ref| PatchRef { image, ..*patch_ref }))
            .collect(),
        labels: samples.iter().map(label).collect(),
        settings: app().settings.read_untracked().map,
    };
    let (mapping::Compared { layout, comparison }, _) = pool::run(job, attachments, Some(task)).await?;
    Ok(Compared { samples, layout, comparison })
}

pub fn refresh() {
    let (Some(library), Tab::Compare) = (library::current(), app().tab.get()) else {
        return activity::rest("compare");
    };
    let inputs = key_of(&(library.key, labels::key(), app().settings.read().map));
    if columns().results.read().0 != inputs {
        columns().results.set((inputs, HashMap::new()));
    }
    if columns().specs.read().is_empty() {
        let others = ["riu2:8,1+16,2+24,3", "riu2:8,1+16,3+24,5 centiles", "auto"]
            .into_iter()
            .filter_map(|spec| spec.parse().ok())
            .filter(|spec| *spec != library.config.features);
        columns().specs.set([library.config.features.clone()].into_iter().chain(others).take(3).collect());
    }
    let specs = columns().specs.get();
    activity::keep("compare", Some(key_of(&(inputs, &specs))), "Comparing features", async move |task| {
        for spec in
            specs.into_iter().filter(|spec| !columns().results.read_untracked().1.contains_key(&spec.to_string()))
        {
            let compared = compare(task, &library, spec.clone()).await?;
            columns().results.write().1.insert(spec.to_string(), Arc::new(compared));
        }
        Ok(())
    });
}

fn change_specs(change: impl FnOnce(&mut Vec<FeatureSpec>)) {
    columns().specs.update(change);
    pipeline::refresh();
}

pub fn view() -> AnyView {
    let add = || {
        change_specs(|specs| {
            specs
                .extend(PRESETS.iter().filter_map(|preset| preset.spec.parse().ok()).find(|spec| !specs.contains(spec)))
        })
    };
    let has_cluster_labels = || app().labels.read().iter().flatten().any(|label| label.origin == Origin::Cluster);
    let samples = || {
        columns()
            .results
            .read()
            .1
            .values()
            .next()
            .map(|one| format!("The same {}, sorted by each. ", counted(one.samples.len(), app().noun())))
    };

    view! {
        <div class="compare">
            <div class="toolbar">
                {crate::label::map_panel::kinds(|| columns().kind.get(), |kind| columns().kind.set(kind))}
                <p class="hint">{samples}"Select one texture on any map: good features keep it together on theirs."</p>
                <span class="spacer"></span>
                {widgets::when(
                    || columns().specs.read().len() < MAX_COLUMNS,
                    move || widgets::button("Add a preset", add),
                )}
            </div>
            {widgets::when(
                has_cluster_labels,
                || widgets::hint(
                    "Labels given on a map follow from the features in use, so the figures below favour those.",
                ),
            )}
            <div class="columns">{widgets::each(|| 0..columns().specs.read().len(), column::view)}</div>
        </div>
    }
    .into_any()
}
