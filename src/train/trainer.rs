//! Fits the classifier, and settles on held-out images what is left open: colour, position and context.

use crate::Result;
use crate::classify::crf::Crf;
use crate::classify::{self, Classifier, Discriminant, Examples, Method, MlpParams, Rule};
use crate::features::{FeatureReader, FeatureTransform};
use crate::features::{material, pooling};
use crate::math::{self, Distance, Random, Standardiser};
use crate::model::CrfStage;
use crate::train::{Effort, TrainingSpec};
use crate::train::{PatchLabels, TrainingSet};
use itertools::Itertools;

pub(super) struct Trainer<'a> {
    pub(super) training_spec: &'a TrainingSpec,
    pub(super) reader: FeatureReader<'a>,
    pub(super) effort: Effort,
    pub(super) unreliable: f32,
    pub(super) notes: Vec<String>,
}

impl Trainer<'_> {
    pub(super) fn seen(&self, examples: &Examples, transform: &FeatureTransform) -> Examples {
        examples.with_rows(transform.apply(&examples.rows).into_owned())
    }

    /// Scene features are on many scales, which matters to every classifier that measures distances.
    pub(super) fn scaled(&self, transform: FeatureTransform, examples: &Examples) -> FeatureTransform {
        let is_needed = self.training_spec.config.spec().is_scene()
            && (self.training_spec.options.keyframes.is_some()
                || !matches!(self.training_spec.method(), Method::Network | Method::Logistic));
        FeatureTransform {
            scaler: is_needed.then(|| Standardiser::fit(transform.apply(&examples.rows).view(), 0.02)),
            ..transform
        }
    }

    /// `share` cuts the network's steps, for a classifier that only has to settle a choice.
    fn fit(
        &self,
        method: Method,
        examples: &Examples,
        transform: FeatureTransform,
        share: f32,
    ) -> Result<(FeatureTransform, Classifier)> {
        let given = self.training_spec.options.classifier;
        let config = &self.training_spec.config;
        let usual = (method == Method::Svm).then_some(Distance::ChiSquared);
        let is_rough = share < 1.0 || matches!(self.effort, Effort::Quick { .. });
        let c = given.c.or((is_rough && method == Method::Svm).then_some(10.0));
        let options = classify::Options {
            classifier: method,
            distance: Some(config.distance(given.distance.or(usual))),
            c,
            ..given
        };
        let mut params = MlpParams::suited_to(examples.len(), self.unreliable);
        params.steps = ((params.steps as f32 * share) as usize).max(200);
        if matches!(self.effort, Effort::Quick { .. }) {
            params.steps = 100;
            params.hidden = 48;
        }
        let transform = self.scaled(transform, examples);
        let seen = (transform != FeatureTransform::default()).then(|| self.seen(examples, &transform));
        Ok((transform, Classifier::fit_with(seen.as_ref().unwrap_or(examples), &options, params, !is_rough)?))
    }

    /// The classifier that is kept. Hue counts only if it puts held-out errors right, as it changes with the light.
    pub(super) fn fit_last(
        &mut self,
        training_set: &TrainingSet,
        transform: FeatureTransform,
    ) -> Result<(FeatureTransform, Classifier)> {
        let config = &self.training_spec.config;
        let options = &self.training_spec.options;
        let method = self.training_spec.method();
        if !config.spec().is_material() || config.unit.is_patch() || options.bins.is_some() {
            return self.fit(method, &training_set.examples, transform, 1.0);
        }
        let is_quick = matches!(self.effort, Effort::Quick { .. });
        let is_turned = options.keyframes.is_none() && !is_quick;
        let examples = training_set.with_turned(self.reader, if is_turned { Discriminant::MAX_EXAMPLES } else { 0 })?;
        let has_hue = math::rows(&examples.rows).any(|row| row[material::TEXTURE_DIMS..].iter().any(|&hue| hue != 0.0));
        if !has_hue || is_quick {
            return self.fit(method, &examples, FeatureTransform::first(material::TEXTURE_DIMS), 1.0);
        }
        // The discriminant judges for every method, as it holds examples out anyway.
        let trial = |transform| self.fit(Method::Discriminant, &examples, transform, 1.0);
        let errors = |(_, classifier): &(FeatureTransform, Classifier)| {
            if let Rule::Discriminant(rule) = &classifier.rule { rule.held_out_errors } else { 0 }
        };
        let texture = trial(FeatureTransform::first(material::TEXTURE_DIMS))?;
        let coloured = (errors(&texture) > 0).then(|| trial(FeatureTransform::default())).transpose()?;
        let coloured = coloured.filter(|coloured| 5 * errors(coloured) <= 4 * errors(&texture));
        self.notes
            .extend(coloured.is_some().then(|| "Colour is used, as it removes errors on held-out images.".into()));
        let best = coloured.unwrap_or(texture);
        if method == Method::Discriminant { Ok(best) } else { self.fit(method, &examples, best.0, 1.0) }
    }

    /// Trains without some of the images, and on those decides about position and learns the CRF.
    pub(super) fn settle_on_held_out_images(
        &mut self,
        training_set: &TrainingSet,
        all_labels: &[PatchLabels],
        transform: &mut FeatureTransform,
    ) -> Result<Option<CrfStage>> {
        let training_spec = self.training_spec;
        let examples = &training_set.examples;
        let untrained =
            || CrfStage::untrained(self.reader, all_labels, examples.classes, !training_spec.options.isotropic);
        let mut context = (examples.classes <= Crf::MAX_CLASSES).then(untrained).transpose()?;
        let groups = all_labels.iter().map(|patch_labels| patch_labels.group).unique().collect_vec();
        let mut held =
            Random::new(training_spec.options.classifier.seed).choose(&groups, (groups.len() / 4).clamp(1, 24));
        let mut members = examples.by_class();
        for class in &members {
            // Every class must stay in training.
            if class.iter().all(|&index| held.contains(&examples.groups[index])) {
                held.retain(|&group| class.first().is_none_or(|&index| examples.groups[index] != group));
            }
        }
        let is_held = |index: &usize| held.contains(&examples.groups[*index]);
        let tested = (0..examples.len()).filter(is_held).collect_vec();
        let has_position = training_spec.config.spec().is_scene() && *transform == FeatureTransform::default();
        if has_position && tested.is_empty() {
            *transform = FeatureTransform::first(pooling::LOCAL_DIMS);
        }
        let is_open = has_position || context.is_some();
        if !matches!(self.effort, Effort::Answers | Effort::Full) || groups.len() < 3 || tested.is_empty() || !is_open {
            return Ok(context);
        }
        let most = if training_spec.method() == Method::Network { 64_000 } else { 2000 };
        members.iter_mut().for_each(|class| class.retain(|index| !is_held(index)));
        let kept = examples.select(&classify::examples::stratified(&members, most, &mut Random::new(0)));
        let tested = examples.select(&tested);
        let candidates = [Some(transform.clone()), has_position.then(FeatureTransform::without_position)]
            .into_iter()
            .flatten()
            .collect_vec();
        let trials = crate::work::map(candidates.len(), |index| {
            self.fit(training_spec.method(), &kept, candidates[index].clone(), 0.4)
        });
        let trials: Vec<(FeatureTransform, Classifier)> = trials.into_iter().collect::<Result<_>>()?;
        let accuracy = |(transform, classifier): &(FeatureTransform, Classifier)| {
            let probabilities = classifier.probabilities(transform.apply(&tested.rows).view());
            classify::count_right(&probabilities, &tested.labels) as f32 / tested.len() as f32
        };
        let mut scores = trials.iter().map(accuracy).collect_vec();
        // A few held-out images are a noisy judge, so what the images' layout suggests gets the benefit of the doubt.
        if has_position {
            let has_an_up = FeatureTransform::for_map(
                &training_spec.config,
                &kept.capped(5000, &mut Random::new(0)).rows,
                groups.len(),
            )
            .columns
            .is_some_and(|columns| columns.contains(&pooling::HEIGHT));
            scores[usize::from(!has_an_up)] += 0.015;
        }
        let best = math::argmax(&scores);
        let verdict = ["Position in the image is used", "Position in the image is not used"][best];
        self.notes.extend(has_position.then(|| format!("{verdict}, judging by {} held-out images.", held.len())));
        *transform = candidates[best].clone();
        let held_sheets = all_labels.iter().filter(|patch_labels| held.contains(&patch_labels.group)).collect_vec();
        if let Some(context) = &mut context {
            context.learn(self.reader, &held_sheets, &training_set.class_ids, |rows| {
                trials[best].1.probabilities(trials[best].0.apply(rows).view())
            })?;
        }
        Ok(context)
    }
}
