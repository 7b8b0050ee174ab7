//! A SOM that a person has painted, and the model that it makes without any fitting.

use super::error::{Result, TrainingError};
use super::{Decision, Grouping, PatchLabels, Trained, TrainingSet, TrainingSpec, display};
use crate::classify::{Classifier, LabelledSom};
use crate::features::{FeatureConfig, FeatureReader};
use crate::imaging::Framing;
use crate::labels::{Class, ClassId};
use crate::model::{FittedSom, Model};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A SOM with classes painted on its nodes, frozen so that the painting keeps its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaintedMap {
    /// The features that the codebook is in.
    pub config: FeatureConfig,
    pub fitted_som: Arc<FittedSom>,
    /// For each node.
    pub classes: Vec<Option<ClassId>>,
}

impl PaintedMap {
    /// Whether its codebook is in those features.
    pub fn is_in(&self, config: &FeatureConfig) -> bool {
        self.config.gives_the_same_as(config)
    }
}

/// The labels only set the limit for "unknown".
pub(super) fn train(
    spec: &TrainingSpec,
    painting: &PaintedMap,
    labels: &[PatchLabels],
    grouping: Grouping,
    reader: FeatureReader,
) -> Result<Trained> {
    let is_painted = |class: &&Class| painting.classes.contains(&Some(class.id));
    let classes: Vec<Class> = spec.classes.iter().filter(is_painted).cloned().collect();
    if classes.is_empty() {
        return Err(TrainingError::NothingPainted);
    }
    let class_index = |id: ClassId| classes.iter().position(|class| class.id == id).map(|index| index as u16);
    let nodes: Vec<Option<u16>> = painting.classes.iter().map(|id| id.and_then(class_index)).collect();
    let FittedSom { transform, som } = &*painting.fitted_som;
    let labelled = LabelledSom::painted(som.clone(), &nodes, classes.len());

    let display = display::of_som(&labelled, transform.clone());
    let novelty = if labels.is_empty() {
        display::without_limit(&display)
    } else {
        let set = TrainingSet::gather(reader, labels, display::MAX_EXAMPLES, 0)?;
        display::calibrate(&display, &set.examples, spec.config.unit, grouping, None)
    };
    let model = Model {
        framing: Framing::default(),
        config: spec.config.resolved(),
        classes,
        detail: spec.options.detail,
        transform: transform.clone(),
        classifier: Classifier::of_som(labelled),
        context: None,
        display: Some(display),
        novelty: Some(novelty),
    };
    Ok(Trained { model, decisions: vec![Decision::PaintedMapIsClassifier], keyframes: Vec::new() })
}
