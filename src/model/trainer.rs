//! Fits the classifier, and settles on held-out images what is left open: colour, position and context.

use super::context::Context;
use super::{Corpus, Gathered, Lens, Sheet};
use super::{Course, Effort};
use crate::Result;
use crate::classify::crf::Crf;
use crate::classify::{self, Classifier, Discriminant, Examples, Method, Regimen, Rule};
use crate::features::{material, pooling};
use crate::math::{self, Distance, Random, Standardiser};
use itertools::Itertools;

pub(super) struct Trainer<'a> {
    pub(super) course: &'a Course,
    pub(super) corpus: Corpus<'a>,
    pub(super) effort: Effort,
    pub(super) unreliable: f32,
    pub(super) notes: Vec<String>,
}

impl Trainer<'_> {
    pub(super) fn seen(&self, examples: &Examples, lens: &Lens) -> Examples {
        examples.with_rows(lens.apply(&examples.rows).into_owned())
    }

    /// Scene features are on many scales, which matters to every classifier that measures distances.
    pub(super) fn scaled(&self, lens: Lens, examples: &Examples) -> Lens {
        let is_needed = self.course.recipe.spec().is_scene()
            && (self.course.options.keyframes.is_some()
                || !matches!(self.course.method(), Method::Network | Method::Logistic));
        Lens { scaler: is_needed.then(|| Standardiser::fit(lens.apply(&examples.rows).view(), 0.02)), ..lens }
    }

    /// `share` cuts the network's steps, for a classifier that only has to settle a choice.
    fn fit(&self, method: Method, examples: &Examples, lens: Lens, share: f32) -> Result<(Lens, Classifier)> {
        let given = self.course.options.classifier;
        let recipe = &self.course.recipe;
        let usual = (method == Method::Svm).then_some(Distance::ChiSquared);
        let is_rough = share < 1.0 || matches!(self.effort, Effort::Quick { .. });
        let c = given.c.or((is_rough && method == Method::Svm).then_some(10.0));
        let options = classify::Options {
            classifier: method,
            distance: Some(recipe.distance(given.distance.or(usual))),
            c,
            ..given
        };
        let mut regimen = Regimen::suited_to(examples.len(), self.unreliable);
        regimen.steps = ((regimen.steps as f32 * share) as usize).max(200);
        if matches!(self.effort, Effort::Quick { .. }) {
            regimen.steps = 100;
            regimen.hidden = 48;
        }
        let lens = self.scaled(lens, examples);
        let seen = (lens != Lens::default()).then(|| self.seen(examples, &lens));
        Ok((lens, Classifier::fit_with(seen.as_ref().unwrap_or(examples), &options, regimen, !is_rough)?))
    }

    /// The classifier that is kept. Hue counts only if it puts held-out errors right, as it changes with the light.
    pub(super) fn fit_last(&mut self, gathered: &Gathered, lens: Lens) -> Result<(Lens, Classifier)> {
        let recipe = &self.course.recipe;
        let options = &self.course.options;
        let method = self.course.method();
        if !recipe.spec().is_material() || recipe.patch.is_some() || options.bins.is_some() {
            return self.fit(method, &gathered.examples, lens, 1.0);
        }
        let is_quick = matches!(self.effort, Effort::Quick { .. });
        let is_turned = options.keyframes.is_none() && !is_quick;
        let examples = gathered.with_turned(self.corpus, if is_turned { Discriminant::MOST_EXAMPLES } else { 0 })?;
        let has_hue = math::rows(&examples.rows).any(|row| row[material::TEXTURE_DIMS..].iter().any(|&hue| hue != 0.0));
        if !has_hue || is_quick {
            return self.fit(method, &examples, Lens::first(material::TEXTURE_DIMS), 1.0);
        }
        // The discriminant judges for every method, as it holds examples out anyway.
        let trial = |lens| self.fit(Method::Discriminant, &examples, lens, 1.0);
        let errors = |(_, classifier): &(Lens, Classifier)| {
            if let Rule::Discriminant(rule) = &classifier.rule { rule.held_out_errors } else { 0 }
        };
        let texture = trial(Lens::first(material::TEXTURE_DIMS))?;
        let coloured = (errors(&texture) > 0).then(|| trial(Lens::default())).transpose()?;
        let coloured = coloured.filter(|coloured| 5 * errors(coloured) <= 4 * errors(&texture));
        self.notes
            .extend(coloured.is_some().then(|| "Colour is used, as it removes errors on held-out images.".into()));
        let best = coloured.unwrap_or(texture);
        if method == Method::Discriminant { Ok(best) } else { self.fit(method, &examples, best.0, 1.0) }
    }

    /// Trains without some of the images, and on those decides about position and learns the CRF.
    pub(super) fn settle_on_held_out_images(
        &mut self,
        gathered: &Gathered,
        sheets: &[Sheet],
        lens: &mut Lens,
    ) -> Result<Option<Context>> {
        let course = self.course;
        let examples = &gathered.examples;
        let untrained = || Context::untrained(self.corpus, sheets, examples.classes, !course.options.isotropic);
        let mut context = (examples.classes <= Crf::MOST_CLASSES).then(untrained).transpose()?;
        let groups = sheets.iter().map(|sheet| sheet.group).unique().collect_vec();
        let mut held = Random::new(course.options.classifier.seed).choose(&groups, (groups.len() / 4).clamp(1, 24));
        let mut members = examples.by_class();
        for class in &members {
            // Every class must stay in training.
            if class.iter().all(|&index| held.contains(&examples.groups[index])) {
                held.retain(|&group| class.first().is_none_or(|&index| examples.groups[index] != group));
            }
        }
        let is_held = |index: &usize| held.contains(&examples.groups[*index]);
        let tested = (0..examples.len()).filter(is_held).collect_vec();
        let has_position = course.recipe.spec().is_scene() && *lens == Lens::default();
        if has_position && tested.is_empty() {
            *lens = Lens::first(pooling::LOCAL_DIMS);
        }
        let is_open = has_position || context.is_some();
        if !matches!(self.effort, Effort::Answers | Effort::Full) || groups.len() < 3 || tested.is_empty() || !is_open {
            return Ok(context);
        }
        let most = if course.method() == Method::Network { 64_000 } else { 2000 };
        members.iter_mut().for_each(|class| class.retain(|index| !is_held(index)));
        let kept = examples.select(&classify::examples::stratified(&members, most, &mut Random::new(0)));
        let tested = examples.select(&tested);
        let candidates =
            [Some(lens.clone()), has_position.then(Lens::without_position)].into_iter().flatten().collect_vec();
        let trials = crate::work::map(candidates.len(), |index| {
            self.fit(course.method(), &kept, candidates[index].clone(), 0.4)
        });
        let trials: Vec<(Lens, Classifier)> = trials.into_iter().collect::<Result<_>>()?;
        let accuracy = |(lens, classifier): &(Lens, Classifier)| {
            let probabilities = classifier.probabilities(lens.apply(&tested.rows).view());
            classify::count_right(&probabilities, &tested.labels) as f32 / tested.len() as f32
        };
        let mut scores = trials.iter().map(accuracy).collect_vec();
        // A few held-out images are a noisy judge, so what the images' layout suggests gets the benefit of the doubt.
        if has_position {
            let has_an_up = Lens::for_map(&course.recipe, &kept.capped(5000, &mut Random::new(0)).rows, groups.len())
                .columns
                .is_some_and(|columns| columns.contains(&pooling::HEIGHT));
            scores[usize::from(!has_an_up)] += 0.015;
        }
        let best = math::argmax(&scores);
        let verdict = ["Position in the image is used", "Position in the image is not used"][best];
        self.notes.extend(has_position.then(|| format!("{verdict}, judging by {} held-out images.", held.len())));
        *lens = candidates[best].clone();
        let held_sheets = sheets.iter().filter(|sheet| held.contains(&sheet.group)).collect_vec();
        if let Some(context) = &mut context {
            context.learn(self.corpus, &held_sheets, &gathered.class_ids, |rows| {
                trials[best].1.probabilities(trials[best].0.apply(rows).view())
            })?;
        }
        Ok(context)
    }
}
