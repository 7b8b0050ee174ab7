//! A SOM that a person has painted, and the model that it makes without any fitting.

use super::error::{Result, TrainingError};
use super::{Decision, Grouping, LabelledImage, PatchLabels, Trained, TrainingSet, TrainingSpec, display};
use crate::classify::examples::stratified;
use crate::classify::{Classifier, LabelledSom};
use crate::features::{FeatureConfig, FeatureReader};
use crate::imaging::Framing;
use crate::labels::{Class, ClassId, Label, Origin, PatchRef};
use crate::math::{self, Random};
use crate::model::{FittedSom, Model};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A superseded painting looks at about this many samples at most, which is as many as training takes.
const MAX_SAMPLES: usize = 20_000;

/// A SOM with classes painted on its nodes, frozen so that the painting keeps its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaintedMap {
    /// The features that the codebook is in.
    pub config: FeatureConfig,
    pub fitted_som: Arc<FittedSom>,
    /// For each node.
    pub classes: Vec<Option<ClassId>>,
    /// Labels were given after it was last painted. It must not overrule those, so it is no longer the classifier.
    pub is_superseded: bool,
}

impl PaintedMap {
    pub fn new(config: FeatureConfig, fitted_som: Arc<FittedSom>, classes: Vec<Option<ClassId>>) -> Self {
        Self { config, fitted_som, classes, is_superseded: false }
    }

    /// Whether its codebook is in those features, or in their part without the network.
    pub fn is_in(&self, config: &FeatureConfig) -> bool {
        self.config.gives_the_same_as(config) || self.config.gives_the_same_as(&config.fast())
    }

    /// The `labels`, and for samples that have none the class of their node, as a label by cluster. Those are taken from
    /// the same images and from the blank ones among `images`, so never from one that is held out.
    pub(super) fn fill_in(
        &self,
        labels: &[PatchLabels],
        images: &[LabelledImage],
        reader: FeatureReader,
    ) -> Result<Vec<PatchLabels>> {
        let reader = FeatureReader { config: &self.config, ..reader };
        let classes = self.undisputed_classes(labels, reader)?;
        let mut all: BTreeMap<usize, PatchLabels> = labels.iter().map(|own| (own.image, own.clone())).collect();
        let open = images.iter().filter(|image| all.contains_key(&image.image) || image.layer.is_blank()).collect_vec();
        let samples: usize = open.iter().map(|image| image.layout.grid.count()).sum();
        let mut patch_refs = Vec::new();
        for image in open.into_iter().step_by(samples.div_ceil(MAX_SAMPLES).max(1)) {
            all.entry(image.image).or_insert_with(|| PatchLabels::read(image, &[]));
            let empty = reader.source.empty_pixels(image.image)?;
            let is_open = |label: &Option<Label>| label.is_none_or(|label| label.origin == Origin::Suggested);
            let patches = image.layer.patch_labels(&image.layout).into_iter().positions(|label| is_open(&label));
            let patches = patches.filter(|&patch| !empty.covers_patch(patch));
            patch_refs.extend(patches.map(|patch| PatchRef { image: image.image as u32, patch: patch as u32 }));
        }
        for (patch_ref, winner) in patch_refs.iter().zip(self.fitted_som.assign(reader, &patch_refs)?) {
            if let (Some(class), Some(own)) = (classes[winner.index as usize], all.get_mut(&(patch_ref.image as usize)))
            {
                own.labels[patch_ref.patch as usize] = Some(Label { class, origin: Origin::Cluster });
            }
        }
        Ok(all.into_values().filter(|own| own.classes().next().is_some()).collect())
    }

    /// Without the nodes on which a label says otherwise: a new material falls on old nodes.
    fn undisputed_classes(&self, labels: &[PatchLabels], reader: FeatureReader) -> Result<Vec<Option<ClassId>>> {
        let mut by_label: BTreeMap<Label, Vec<(PatchRef, ClassId)>> = BTreeMap::new();
        for own in labels {
            for (patch, label) in (0..).zip(&own.labels) {
                if let Some(label) = label.filter(|label| label.is_taught()) {
                    by_label.entry(label).or_default().push((PatchRef { image: own.image as u32, patch }, label.class));
                }
            }
        }
        // By class and origin, so that one stroke among many labels is kept.
        let drawn = stratified(&by_label.into_values().collect_vec(), MAX_SAMPLES, &mut Random::new(0));
        let (patch_refs, taught): (Vec<_>, Vec<_>) = drawn.into_iter().sorted_unstable().unzip();
        let mut classes = self.classes.clone();
        for (winner, taught) in self.fitted_som.assign(reader, &patch_refs)?.iter().zip(taught) {
            classes[winner.index as usize].take_if(|class| *class != taught);
        }
        Ok(classes)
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
    let mut labelled = LabelledSom::painted(som.clone(), &nodes, classes.len());
    if classes.len() == 1 && spec.config.unit.is_patch() {
        // The mask of a single class is its painted nodes, and the others are unknown.
        labelled.shares = math::matrix(nodes.iter().map(|node| f32::from(node.is_some())).collect(), 1);
    }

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
        pixels: None,
        display: Some(display),
        novelty: Some(novelty),
        exposure: None,
        detector: None,
    };
    Ok(Trained { model, decisions: vec![Decision::PaintedMapIsClassifier], keyframes: Vec::new() })
}
