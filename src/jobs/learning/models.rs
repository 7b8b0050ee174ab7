//! Jobs that make, open or change a model.

use crate::features::{FeatureConfig, TaughtExposure};
use crate::imaging::Framing;
use crate::jobs::{FeatureStore, Host, Job, ModelPart, Part};
use crate::labels::{Class, PatchRef};
use crate::learn::sample_maps::SomLayout;
use crate::maps::Lattice;
use crate::model::{FittedSom, Model};
use crate::train::{Effort, TrainingSpec};
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What the page knows of a model, whose file it holds as a blob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFacts {
    pub config: FeatureConfig,
    pub classes: Vec<Class>,
    pub map: Option<ModelMap>,
    pub notes: Vec<String>,
    pub keyframes: Vec<PatchRef>,
    pub framing: Framing,
    pub exposure: Option<TaughtExposure>,
    pub has_pixel_stage: bool,
    /// Its title.
    pub classifier: Option<String>,
}

/// The map on which an operator follows the material.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelMap {
    pub lattice: Lattice,
    /// For each node, an index into the model's classes.
    pub node_classes: Vec<u16>,
}

impl ModelFacts {
    pub(in crate::jobs) fn of(model: &Model) -> Self {
        let map = model.display.as_ref().map(|display| ModelMap {
            lattice: display.fitted_som.som.lattice,
            node_classes: display.node_classes.clone(),
        });
        Self {
            config: model.config.clone(),
            classes: model.classes.clone(),
            map,
            notes: Vec::new(),
            keyframes: Vec::new(),
            framing: model.framing(),
            exposure: model.exposure,
            has_pixel_stage: model.pixels.is_some(),
            classifier: model.classifier.method().map(|method| method.info().title.into()),
        }
    }
}

/// The model's file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct Train {
    pub store: FeatureStore,
    pub training_spec: TrainingSpec,
    pub effort: Effort,
}

impl Job for Train {
    type Output = ModelFacts;

    fn run(self, host: &dyn Host) -> Result<ModelFacts> {
        let trained = self.training_spec.train(&self.store.open(host), self.effort)?;
        host.emit(&trained.model.to_bytes());
        Ok(ModelFacts {
            notes: trained.decisions.iter().map(ToString::to_string).collect(),
            keyframes: trained.keyframes,
            ..ModelFacts::of(&trained.model)
        })
    }
}

/// Checks a model file and sends back a copy, with these classes in place of its own where the ids match.
#[derive(Serialize, Deserialize)]
pub struct OpenModel {
    pub file: Part,
    pub classes: Vec<Class>,
}

impl Job for OpenModel {
    type Output = ModelFacts;

    fn run(self, host: &dyn Host) -> Result<ModelFacts> {
        let mut model = Model::from_bytes(&self.file.read_file(host)?)?;
        for class in &mut model.classes {
            if let Some(renamed) = self.classes.iter().find(|new| new.id == class.id) {
                *class = renamed.clone();
            }
        }
        host.emit(&model.to_bytes());
        Ok(ModelFacts::of(&model))
    }
}

/// Gives the model another framing. The new file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct Reframe {
    pub model: ModelPart,
    pub framing: Framing,
}

impl Job for Reframe {
    type Output = ModelFacts;

    fn run(self, host: &dyn Host) -> Result<ModelFacts> {
        let model = Arc::unwrap_or_clone(self.model.load(host)?).framed(self.framing);
        host.emit(&model.to_bytes());
        Ok(ModelFacts::of(&model))
    }
}

/// Makes the model's painted map its classifier. The new file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct Repaint {
    pub model: ModelPart,
    /// For each node, an index into the model's classes.
    pub nodes: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
pub struct Repainted {
    pub facts: ModelFacts,
    /// The map itself, for a project to keep with the painting.
    pub fitted_som: Option<FittedSom>,
}

impl Job for Repaint {
    type Output = Repainted;

    fn run(self, host: &dyn Host) -> Result<Repainted> {
        let model = self.model.load(host)?.repainted(&self.nodes)?;
        host.emit(&model.to_bytes());
        Ok(Repainted { facts: ModelFacts::of(&model), fitted_som: model.display.map(|display| display.fitted_som) })
    }
}

/// Places samples on the model's own map.
#[derive(Serialize, Deserialize)]
pub struct Populate {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub patch_refs: Vec<PatchRef>,
}

impl Job for Populate {
    type Output = SomLayout;

    fn run(self, host: &dyn Host) -> Result<SomLayout> {
        let model = self.model.load(host)?;
        let fitted_som = model.display.as_ref().ok_or_else(|| error!("this model has no map"))?.fitted_som.clone();
        SomLayout::place(Arc::new(fitted_som), self.store.open(host).reader(), &self.patch_refs)
    }
}
