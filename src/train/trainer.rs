//! Fits classifiers as the plan says, and at last the one that is kept.

use super::error::Result;
use super::plan::{Plan, Usage};
use super::{Decision, TrainingSet, TrainingSpec};
use crate::classify::{self, Classifier, Examples, FitParams, Method, Thoroughness};
use crate::features::{FeatureReader, FeatureTransform};
use crate::math::{self, Matrix};

/// It judges tentative blocks for every method, as it holds examples out anyway.
const JUDGE: Method = Method::Discriminant;
/// Tentative blocks must remove at least one in this many held-out errors, as a smaller gain may be chance.
const ERRORS_PER_MENDED: usize = 5;

pub struct Trainer<'a> {
    pub spec: &'a TrainingSpec,
    pub plan: &'a Plan<'a>,
    pub reader: FeatureReader<'a>,
    /// See [`TrainingSet::label_noise`].
    pub label_noise: f32,
}

/// A classifier, and the transform that it takes its rows under.
pub struct Fit {
    pub transform: FeatureTransform,
    pub classifier: Classifier,
}

impl Fit {
    pub fn predict_proba(&self, rows: &Matrix) -> Matrix {
        self.classifier.predict_proba(self.transform.apply(rows).view())
    }

    fn held_out_errors(&self) -> usize {
        self.classifier.held_out().map_or(0, |held_out| held_out.errors)
    }
}

impl Trainer<'_> {
    /// The `columns`, standardised over the examples if the plan says so.
    pub fn scaled(&self, columns: FeatureTransform, examples: &Examples) -> FeatureTransform {
        if self.plan.standardises { columns.standardised(&examples.rows) } else { columns }
    }

    /// A classifier that only has to settle a choice.
    pub fn fit_trial(&self, examples: &Examples, columns: FeatureTransform) -> Result<Fit> {
        self.fit(self.plan.method, examples, self.scaled(columns, examples), Thoroughness::Trial)
    }

    /// The classifier that is kept: with the augmented examples, and with the tentative blocks if they earn it.
    pub fn fit_final(&self, set: &TrainingSet, columns: FeatureTransform) -> Result<(Fit, Option<Decision>)> {
        let room = JUDGE.info().budget.direct;
        let augmented = self.plan.augments.then(|| set.augmented(self.reader, room)).transpose()?;
        let examples = augmented.as_ref().unwrap_or(&set.examples);
        let fit_on =
            |columns| self.fit(self.plan.method, examples, self.scaled(columns, examples), self.plan.thoroughness);

        let tentative = self.spec.config.spec().blocks().columns(|block| block.is_tentative);
        let is_flat = math::rows(&examples.rows).all(|row| tentative.iter().all(|&column| row[column] == 0.0));
        let firm = columns.without(&tentative, examples.rows.ncols());
        match self.plan.tentative {
            Usage::Kept => Ok((fit_on(columns)?, None)),
            Usage::Dropped => Ok((fit_on(firm)?, None)),
            Usage::OnTrial if is_flat => Ok((fit_on(firm)?, None)),
            Usage::OnTrial => {
                let (judged, is_worth_it) = self.judge_tentative(examples, &firm, &columns)?;
                let chosen = if is_worth_it { columns } else { firm };
                let fit = if self.plan.method == JUDGE { judged } else { fit_on(chosen)? };
                Ok((fit, is_worth_it.then_some(Decision::ColourIsUsed)))
            }
        }
    }

    /// The judge's better fit, and whether that is the one on `all` columns.
    fn judge_tentative(
        &self,
        examples: &Examples,
        firm: &FeatureTransform,
        all: &FeatureTransform,
    ) -> Result<(Fit, bool)> {
        let needs_scaling = self.spec.config.spec().blocks().need_standardising();
        let judge = |columns: &FeatureTransform| {
            let transform = if needs_scaling { columns.clone().standardised(&examples.rows) } else { columns.clone() };
            self.fit(JUDGE, examples, transform, Thoroughness::Full)
        };
        let without = judge(firm)?;
        if without.held_out_errors() == 0 {
            return Ok((without, false));
        }
        let with = judge(all)?;
        let mended = without.held_out_errors().saturating_sub(with.held_out_errors());
        let is_worth_it = ERRORS_PER_MENDED * mended >= without.held_out_errors();
        Ok(if is_worth_it { (with, true) } else { (without, false) })
    }

    fn fit(
        &self,
        method: Method,
        examples: &Examples,
        transform: FeatureTransform,
        thoroughness: Thoroughness,
    ) -> Result<Fit> {
        let given = self.spec.options.classifier;
        let distance = self.spec.config.distance(given.distance.or(method.info().usual_distance));
        let options = classify::Options { classifier: method, distance: Some(distance), ..given };
        let params = FitParams { options, thoroughness, label_noise: self.label_noise };
        let classifier = if transform.is_identity() {
            Classifier::fit_with(examples, &params)?
        } else {
            Classifier::fit_with(&examples.with_rows(transform.apply(&examples.rows).into_owned()), &params)?
        };
        Ok(Fit { transform, classifier })
    }
}
