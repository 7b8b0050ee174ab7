//! The SOM of the samples in view. That of everything stays put: new images are placed on it until it is rebuilt.

use super::sample_set::{SampleSet, SomMap};
use super::services::Services;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::tasks::Task;
use crate::store::cache::name_for;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::mapping::{MakeSom, SomLayout};
use textonic::model::FittedSom;
use textonic::train::MapSettings;

/// The cache's names for the SOM of everything, and for where the samples lie on it.
const CODEBOOK: &str = "atlas";
const LAYOUT: &str = "som";

#[derive(Clone, PartialEq)]
pub struct SomInputs {
    pub set: Arc<SampleSet>,
    /// With the Isomap's part at its default, as that has no effect here.
    pub settings: MapSettings,
    /// If this is the map of everything, how often the person has had it rebuilt.
    pub rebuilds: Option<u32>,
    /// The frozen SOM of a painting, on which the samples are only placed.
    pub painted: Option<Arc<FittedSom>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Codebook {
    fitted_som: Arc<FittedSom>,
    /// The key of the library that it was trained on.
    trained_on: u64,
}

/// The SOM of everything as it was first made.
#[derive(Clone, Default)]
struct Kept {
    /// With the key of its settings.
    codebook: Option<(u64, Codebook)>,
    rebuilds: u32,
}

#[derive(Clone, Copy, Default)]
pub struct SomMaker {
    kept: RwSignal<Kept>,
}

impl SomMaker {
    /// The key of the library that the SOM of everything was trained on.
    pub fn trained_on(self) -> Option<u64> {
        self.kept.read().codebook.as_ref().map(|(_, codebook)| codebook.trained_on)
    }

    pub async fn make(self, services: Services, task: Task, inputs: &SomInputs) -> Result<Arc<SomMap>> {
        let set = &inputs.set;
        let settings_key = key_of(&(&set.config, inputs.settings));
        let known = match &inputs.painted {
            Some(painted) => set.som.last().filter(|map| map.layout.fitted_som == *painted),
            None => set.som.made_by(settings_key),
        };
        if let Some(map) = known {
            return Ok(map);
        }
        let layout = match (&set.fixed_som, &inputs.painted, inputs.rebuilds) {
            (Some(fixed), ..) => fixed.clone(),
            (_, Some(painted), _) => place(services, task, inputs, painted).await?,
            (.., Some(rebuilds)) if !set.library.is_draft => {
                self.of_everything(services, task, inputs, settings_key, rebuilds).await?
            }
            _ => run_job(services, task, inputs, None).await?,
        };
        // A painted map does not follow the settings, so it never counts as made by them.
        let made_by = if inputs.painted.is_some() { 0 } else { settings_key };
        Ok(set.som.set(made_by, SomMap { layout, samples: set.samples.clone() }))
    }

    async fn of_everything(
        self,
        services: Services,
        task: Task,
        inputs: &SomInputs,
        settings_key: u64,
        rebuilds: u32,
    ) -> Result<Arc<SomLayout>> {
        let kept = self.kept.get();
        let codebook_name = name_for(CODEBOOK, &inputs.set.config);
        let earlier = match kept.codebook {
            _ if kept.rebuilds != rebuilds => None,
            Some((key, codebook)) if key == settings_key => Some(codebook),
            _ => services.cache.get(&codebook_name, settings_key).await.map(|cached| cached.value),
        };
        let (layout, codebook) = match earlier {
            Some(codebook) => (place(services, task, inputs, &codebook.fitted_som).await?, codebook),
            None => {
                let layout = run_job(services, task, inputs, None).await?;
                let codebook = Codebook { fitted_som: layout.fitted_som.clone(), trained_on: inputs.set.library.key };
                let layout_name = name_for(LAYOUT, &inputs.set.config);
                services.cache.put(&layout_name, layout_key(&inputs.set, &layout.fitted_som), &layout, None);
                services.cache.put(&codebook_name, settings_key, &codebook, None);
                (layout, codebook)
            }
        };
        self.kept.set(Kept { codebook: Some((settings_key, codebook)), rebuilds });
        Ok(layout)
    }
}

fn layout_key(set: &SampleSet, fitted_som: &FittedSom) -> u64 {
    key_of(&(set.library.key, &set.samples, fitted_som))
}

/// Places the samples on a SOM that is already trained.
async fn place(services: Services, task: Task, inputs: &SomInputs, som: &Arc<FittedSom>) -> Result<Arc<SomLayout>> {
    let key = layout_key(&inputs.set, som);
    let name = name_for(LAYOUT, &inputs.set.config);
    if let Some(cached) = services.cache.get(&name, key).await {
        return Ok(cached.value);
    }
    let layout = run_job(services, task, inputs, Some(som.clone())).await?;
    if !inputs.set.library.is_draft {
        services.cache.put(&name, key, &layout, None);
    }
    Ok(layout)
}

async fn run_job(
    services: Services,
    task: Task,
    inputs: &SomInputs,
    fitted_som: Option<Arc<FittedSom>>,
) -> Result<Arc<SomLayout>> {
    let mut attachments = Attachments::default();
    let store = inputs.set.attach(&mut attachments);
    let job = MakeSom { store, patch_refs: inputs.set.patch_refs(), settings: inputs.settings, fitted_som };
    services.pool.reporting_to(task).run(job, attachments).await.map(Arc::new)
}
