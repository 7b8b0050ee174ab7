//! The Isomap of the samples in view. That of everything stays put: new samples are placed among its points.

use super::library::Library;
use super::sample_set::{IsomapEmbedding, SampleSet};
use super::services::Services;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::pool::Pool;
use crate::platform::stage::Run;
use crate::store::cache::name_for;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::mapping::MakeIsomap;
use textonic::labels::PatchRef;
use textonic::maps::Isomap;
use textonic::maps::isomap::Point;
use textonic::math::Random;
use textonic::project::ImageId;
use textonic::train::MapSettings;

const CACHE_NAME: &str = "isomap";
/// A draft of this many samples takes well under a second. It is worth making for a map several times as large.
const DRAFT_SAMPLES: usize = 3000;
const MIN_SAMPLES_FOR_DRAFT: usize = 4 * DRAFT_SAMPLES;

#[derive(Clone, PartialEq)]
pub struct IsomapInputs {
    pub set: Arc<SampleSet>,
    /// With the SOM's parts at their defaults, as those have no effect here.
    pub settings: MapSettings,
    /// If this is the map of everything, how often the person has had it rebuilt.
    pub rebuilds: Option<u32>,
}

/// An Isomap in a form that outlasts the numbering of the samples.
#[derive(Default, Serialize, Deserialize)]
struct PointsByImage {
    /// All of the map but its points.
    figures: Isomap,
    /// For each patch of each image.
    points: HashMap<ImageId, Vec<Option<Point>>>,
}

impl PointsByImage {
    fn new(isomap: &Isomap, library: &Library, patch_refs: &[PatchRef]) -> Self {
        let mut points = HashMap::new();
        for (patch_ref, &point) in patch_refs.iter().zip(&isomap.points) {
            let position = patch_ref.image as usize;
            let blank = || vec![None; library.index.samples(position).len()];
            points.entry(library.images[position]).or_insert_with(blank)[patch_ref.patch as usize] = Some(point);
        }
        Self { figures: Isomap { points: Vec::new(), ..isomap.clone() }, points }
    }

    fn find(&self, library: &Library, patch_ref: PatchRef) -> Option<Point> {
        *self.points.get(&library.images[patch_ref.image as usize])?.get(patch_ref.patch as usize)?
    }
}

/// The Isomap of everything as it was first made.
#[derive(Clone, Default)]
struct Kept {
    /// With the key of their settings.
    points: Option<(u64, Arc<PointsByImage>)>,
    rebuilds: u32,
}

#[derive(Clone, Copy, Default)]
pub struct IsomapMaker {
    kept: StoredValue<Kept>,
}

type IsomapRun = Run<IsomapInputs, IsomapEmbedding>;

impl IsomapMaker {
    pub async fn make(self, services: Services, run: &IsomapRun) -> Result<Arc<IsomapEmbedding>> {
        let set = &run.inputs.set;
        let settings_key = key_of(&(&set.config, run.inputs.settings));
        if let Some(map) = set.isomap.made_by(settings_key) {
            return Ok(map);
        }
        let isomap = match run.inputs.rebuilds {
            Some(rebuilds) if !set.library.is_draft => {
                self.of_everything(services, run, settings_key, rebuilds).await?
            }
            _ => fit(services.pool, run).await?,
        };
        Ok(set.isomap.set(settings_key, IsomapEmbedding { isomap, samples: set.samples.clone() }))
    }

    async fn of_everything(
        self,
        services: Services,
        run: &IsomapRun,
        settings_key: u64,
        rebuilds: u32,
    ) -> Result<Isomap> {
        let set = &run.inputs.set;
        let kept = self.kept.get_value();
        let name = name_for(CACHE_NAME, &set.config);
        let earlier = match kept.points {
            _ if kept.rebuilds != rebuilds => Arc::default(),
            Some((key, points)) if key == settings_key => points,
            _ => services.cache.get(&name, settings_key).await.map(|cached| cached.value).unwrap_or_default(),
        };
        let patch_refs = set.patch_refs();
        let known: Vec<Option<Point>> = patch_refs.iter().map(|&own| earlier.find(&set.library, own)).collect();
        let isomap = if known.iter().all(Option::is_none) {
            fit(services.pool, run).await?
        } else {
            let points = match known.iter().copied().collect() {
                Some(all) => all,
                None => run_job(services.pool.reporting_to(run.task), &run.inputs, &set.samples, known).await?.points,
            };
            Isomap { points, ..earlier.figures.clone() }
        };
        let points = Arc::new(PointsByImage::new(&isomap, &set.library, &patch_refs));
        services.cache.put(&name, settings_key, &points, None);
        self.kept.set_value(Kept { points: Some((settings_key, points)), rebuilds });
        Ok(isomap)
    }
}

/// Makes a new map, and for a large one a draft on another worker meanwhile.
async fn fit(pool: Pool, run: &IsomapRun) -> Result<Isomap> {
    let all = &run.inputs.set.samples;
    let draft = async {
        if all.len() > MIN_SAMPLES_FOR_DRAFT {
            let samples = Random::new(0).choose(all, DRAFT_SAMPLES);
            // Whatever fails the draft fails the full map too, which reports it.
            if let Ok(isomap) = run_job(pool, &run.inputs, &samples, Vec::new()).await {
                run.draft(Arc::new(IsomapEmbedding { isomap, samples: Arc::new(samples) }));
            }
        }
    };
    let ((), full) =
        futures::future::join(draft, run_job(pool.reporting_to(run.task), &run.inputs, all, Vec::new())).await;
    full
}

async fn run_job(pool: Pool, inputs: &IsomapInputs, samples: &[u32], earlier: Vec<Option<Point>>) -> Result<Isomap> {
    let library = &inputs.set.library;
    let mut attachments = Attachments::default();
    let store = inputs.set.attach(&mut attachments);
    let job = MakeIsomap { store, patch_refs: library.index.patch_refs(samples), settings: inputs.settings, earlier };
    pool.run(job, attachments).await
}
