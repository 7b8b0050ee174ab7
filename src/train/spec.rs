//! Training: from a document's labels to a model, with every open choice settled on held-out images.

use super::trainer::Trainer;
use crate::classify::{Discriminant, Method};
use crate::features::IMAGES_FOR_POSITION;
use crate::features::pooling;
use crate::features::{FeatureConfig, FeatureReader, FeatureSource, FeatureTransform};
use crate::labels::PatchRef;
use crate::labels::{Class, Origin};
use crate::math::Random;
use crate::model::{Model, Watch};
use crate::train::TrainingOptions;
use crate::train::keyframes::{self};
use crate::train::sffs;
use crate::train::{Grouping, LabelledImage, PatchLabels, TrainingSet};

use crate::train::PaintedMap;
use crate::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effort {
    /// A preview within a blink, from a few images that include the one in view.
    Quick {
        visible: Option<usize>,
    },
    /// The classifier in full, without the choices that need held-out images.
    Draft,
    /// The same answers as in full, for testing: without the operator's map.
    Answers,
    Full,
}

pub struct Trained {
    pub model: Model,
    /// What training decided, in sentences.
    pub notes: Vec<String>,
    pub keyframes: Vec<PatchRef>,
}

/// Everything that training needs but the features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingSpec {
    pub config: FeatureConfig,
    pub classes: Vec<Class>,
    pub labelled_images: Vec<LabelledImage>,
    pub options: TrainingOptions,
    /// If there is one, it is the classifier.
    pub painting: Option<PaintedMap>,
}

impl TrainingSpec {
    pub fn train(&self, source: &dyn FeatureSource, effort: Effort) -> Result<Trained> {
        let (all_labels, grouping) = PatchLabels::of(&self.labelled_images);
        self.train_on(&all_labels, grouping, source, effort)
    }

    pub fn train_on(
        &self,
        all_labels: &[PatchLabels],
        grouping: Grouping,
        source: &dyn FeatureSource,
        effort: Effort,
    ) -> Result<Trained> {
        self.options.check(&self.config)?;
        if self.config.unit.is_patch() {
            crate::labels::check_mask_ids(&self.classes)?;
        }
        let reader = FeatureReader { config: &self.config, source };
        if let Some(painting) = &self.painting {
            return self.of_painting(painting, reader, all_labels, grouping);
        }
        let may_use_position =
            all_labels.iter().map(|patch_labels| patch_labels.group).unique().count() >= IMAGES_FOR_POSITION;
        let few = if let (Effort::Quick { visible }, Some(_)) = (effort, self.config.unit.patch_side()) {
            Some(few_covering(all_labels, visible))
        } else {
            None
        };
        let all_labels = few.as_deref().unwrap_or(all_labels);
        let mut training_set =
            TrainingSet::new(reader, all_labels, self.budget(all_labels, effort), self.options.classifier.seed)?;
        let mut trainer =
            Trainer { training_spec: self, reader, effort, unreliable: training_set.unreliable, notes: Vec::new() };
        let mut transform = if self.config.spec().is_scene() && !may_use_position {
            FeatureTransform::first(pooling::LOCAL_DIMS)
        } else {
            FeatureTransform::default()
        };
        if let Some(count) = self.options.bins {
            let columns = sffs::select(
                &trainer.seen(&training_set.examples, &transform),
                count,
                self.config.spec().is_positive(),
            );
            transform =
                FeatureTransform { columns: Some(columns), rest: self.config.spec().is_histograms(), scaler: None };
        }
        let mut context = None;
        if self.config.unit.is_patch() && training_set.class_ids.len() > 1 {
            context = trainer.settle_on_held_out_images(&training_set, all_labels, &mut transform)?;
        }
        let display = (effort == Effort::Full).then(|| training_set.examples.capped(2000, &mut Random::new(0)));
        if let Some(count) = self.options.keyframes {
            let seen = trainer.seen(&training_set.examples, &trainer.scaled(transform.clone(), &training_set.examples));
            training_set.keep(&keyframes::select(
                &seen,
                count,
                self.options.selection,
                self.config.distance(self.options.classifier.distance),
                self.options.classifier.seed,
            )?);
        }
        let (transform, classifier) = trainer.fit_last(&training_set, transform)?;
        let watch = display
            .map(|examples| Watch::fit(&self.config, &examples, (&transform, &classifier), all_labels.len(), grouping))
            .transpose()?;
        let classes = training_set
            .class_ids
            .iter()
            .filter_map(|&id| self.classes.iter().find(|class| class.id == id))
            .cloned()
            .collect_vec();
        ensure!(classes.len() == classifier.classes, "a label names a class that does not exist");
        let unlabelled = self
            .classes
            .iter()
            .filter(|class| !training_set.class_ids.contains(&class.id))
            .map(|class| &class.name)
            .join(", ");
        trainer.notes.extend(
            (!unlabelled.is_empty())
                .then(|| format!("Never predicted, as nothing is labelled with them: {unlabelled}.")),
        );
        trainer.notes.extend((classes.len() == 1).then(|| {
            "With one class, the model only tells known from unknown. Label a second class to tell them apart.".into()
        }));
        let model = Model {
            config: self.config.clone(),
            classes,
            detail: self.options.detail,
            transform,
            classifier,
            context,
            watch,
        };
        Ok(Trained {
            model,
            notes: trainer.notes,
            keyframes: if self.options.keyframes.is_some() { training_set.patch_refs } else { Vec::new() },
        })
    }

    fn of_painting(
        &self,
        painting: &PaintedMap,
        reader: FeatureReader,
        all_labels: &[PatchLabels],
        grouping: Grouping,
    ) -> Result<Trained> {
        let classes =
            self.classes.iter().filter(|class| painting.classes.contains(&Some(class.id))).cloned().collect_vec();
        ensure!(!classes.is_empty(), "no class is painted on the map");
        let index = |id: &Option<u16>| classes.iter().position(|class| Some(class.id) == *id).map(|index| index as u16);
        let classifier = painting.fitted_som.painted(&painting.classes.iter().map(index).collect_vec(), classes.len());
        let examples = (!all_labels.is_empty())
            .then(|| TrainingSet::new(reader, all_labels, 2000, 0))
            .transpose()?
            .map(|training_set| training_set.examples);
        let watch = Some(Watch::of_classifying_map(
            &self.config,
            &painting.fitted_som,
            &classifier,
            examples.as_ref(),
            grouping,
        ));
        let config = self.config.clone();
        let transform = painting.fitted_som.transform.clone();
        let model = Model { config, classes, detail: self.options.detail, transform, classifier, context: None, watch };
        Ok(Trained { model, notes: vec!["The painted map is the classifier.".into()], keyframes: Vec::new() })
    }

    pub(super) fn method(&self) -> Method {
        match (self.options.classifier.classifier, self.config.unit.patch_side()) {
            (Method::Auto, None) => Method::Discriminant,
            (Method::Auto, Some(_)) => Method::Network,
            (chosen, _) => chosen,
        }
    }

    /// How many examples are worth gathering.
    fn budget(&self, all_labels: &[PatchLabels], effort: Effort) -> usize {
        let is_direct = |patch_labels: &PatchLabels| {
            patch_labels.labels.iter().flatten().all(|label| label.origin == Origin::Direct)
        };
        let most = match (effort, self.method()) {
            (Effort::Quick { .. }, Method::Network) => 3000,
            (Effort::Quick { .. }, _) => 300,
            (_, Method::Network)
                if 2 * all_labels.iter().filter(|patch_labels| is_direct(patch_labels)).count() > all_labels.len() =>
            {
                128_000
            }
            (_, Method::Discriminant) => Discriminant::MAX_EXAMPLES,
            (_, Method::Svm) => 6000,
            _ => 20_000,
        };
        most.min(24_000_000 / self.config.expanded_dims())
    }
}

/// Up to ten evenly spaced sheets, with the visible one and one for each class that is still missing.
fn few_covering(all_labels: &[PatchLabels], visible: Option<usize>) -> Vec<PatchLabels> {
    let mut missing: std::collections::HashSet<_> = all_labels.iter().flat_map(PatchLabels::classes).collect();
    let is_needed = |(index, patch_labels): &(usize, &PatchLabels)| {
        let adds_a_class = patch_labels.classes().fold(false, |adds, class| missing.remove(&class) | adds);
        adds_a_class || Some(patch_labels.image) == visible || index % all_labels.len().div_ceil(10) == 0
    };
    all_labels.iter().enumerate().filter(is_needed).map(|(_, patch_labels)| patch_labels.clone()).collect()
}
