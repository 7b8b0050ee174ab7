//! Fits classifiers as the plan says, and at last the one that is kept.

use super::error::Result;
use super::plan::{Plan, Usage};
use super::{Decision, TrainingSet, TrainingSpec};
use crate::classify::{self, Classifier, Examples, FitParams, Method, Thoroughness};
use crate::features::{FeatureConfig, FeatureReader, FeatureTransform, ImageFeatures};
use crate::math::{self, Matrix};

/// It judges tentative blocks for every method, as it holds examples out anyway.
const JUDGE: Method = Method::Discriminant;
/// Tentative blocks must remove at least one in this many held-out errors, as a smaller gain may be chance.
const ERRORS_PER_MENDED: usize = 5;

/// Augmented examples are added until there are this many in all, which is what the judge can take.
const MAX_AUGMENTED: usize = 3000;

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

/// The classifier that is kept, and what was decided on the way to it.
pub struct FinalFit {
    pub fit: Fit,
    pub decision: Option<Decision>,
}

impl Fit {
    pub fn predict_proba(&self, rows: &Matrix) -> Matrix {
        self.classifier.predict_proba(self.transform.apply(rows).view())
    }

    /// The probabilities of all the patches of an image.
    pub fn of_patches(&self, config: &FeatureConfig, features: &ImageFeatures) -> Matrix {
        config.full_rows(features, None).map(|rows| self.predict_proba(rows))
    }

    fn held_out_errors(&self) -> usize {
        self.classifier.held_out().map_or(0, |held_out| held_out.errors)
    }
}

impl Trainer<'_> {
    /// The `columns`, standardised over the examples if the plan says so.
    pub fn scaled(&self, columns: FeatureTransform, examples: &Examples) -> FeatureTransform {
        if self.plan.standardises { self.standardised(columns, examples) } else { columns }
    }

    fn standardised(&self, columns: FeatureTransform, examples: &Examples) -> FeatureTransform {
        columns.standardised(self.spec.config.spec().blocks(), &examples.rows)
    }

    /// A classifier that only has to settle a choice.
    pub fn fit_trial(&self, examples: &Examples, columns: FeatureTransform) -> Result<Fit> {
        self.fit(self.plan.method, examples, self.scaled(columns, examples), Thoroughness::Trial)
    }

    /// The classifier that is kept: with the augmented examples, and with the tentative blocks if they earn it.
    pub fn fit_final(&self, set: &TrainingSet, columns: FeatureTransform) -> Result<FinalFit> {
        let augmented = self.plan.augments.then(|| set.augmented(self.reader, MAX_AUGMENTED)).transpose()?;
        let examples = augmented.as_ref().unwrap_or(&set.examples);
        let fit_on =
            |columns| self.fit(self.plan.method, examples, self.scaled(columns, examples), self.plan.thoroughness);

        let tentative = self.spec.config.spec().blocks().columns(|block| block.is_tentative);
        let is_flat = math::rows(&examples.rows).all(|row| tentative.iter().all(|&column| row[column] == 0.0));
        let firm = columns.without(&tentative, examples.rows.ncols());
        match self.plan.tentative {
            Usage::Kept => Ok(FinalFit { fit: fit_on(columns)?, decision: None }),
            Usage::OnTrial if !is_flat => {
                let judged = self.judge_tentative(examples, &firm, &columns)?;
                if self.plan.method == JUDGE {
                    return Ok(judged);
                }
                let chosen = if judged.decision.is_some() { columns } else { firm };
                Ok(FinalFit { fit: fit_on(chosen)?, ..judged })
            }
            Usage::OnTrial | Usage::Dropped => Ok(FinalFit { fit: fit_on(firm)?, decision: None }),
        }
    }

    /// The judge's better fit, with a decision if that is the one on `all` columns.
    fn judge_tentative(
        &self,
        examples: &Examples,
        firm: &FeatureTransform,
        all: &FeatureTransform,
    ) -> Result<FinalFit> {
        let needs_scaling = self.spec.config.spec().blocks().need_standardising();
        let judge = |columns: &FeatureTransform| {
            let transform = if needs_scaling { self.standardised(columns.clone(), examples) } else { columns.clone() };
            self.fit(JUDGE, examples, transform, Thoroughness::Full)
        };
        let without = judge(firm)?;
        let errors = without.held_out_errors();
        if errors > 0 {
            let with = judge(all)?;
            let mended = errors.saturating_sub(with.held_out_errors());
            if ERRORS_PER_MENDED * mended >= errors {
                return Ok(FinalFit { fit: with, decision: Some(Decision::ColourIsUsed) });
            }
        }
        Ok(FinalFit { fit: without, decision: None })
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
