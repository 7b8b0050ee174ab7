//! The stages of the Results tab, which run only while it is shown, and what it keeps meanwhile.

use super::evaluating::{TESTING, cross_validate, test_on_truths};
use super::smaller::Measurements;
use super::spot_check::SpotCheck;
use super::survey::Survey;
use crate::platform::hashing::key_of;
use crate::platform::stage::{Run, Stage};
use crate::project::{OpenProject, Tab};
use crate::stages::training::ModelInUse;
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::Result;
use textonic::labels::ClassId;
use textonic::learn::evaluation::Evaluation;
use textonic::learn::ranking::Thresholds;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TestAgainst {
    /// If there is any that the model has not seen.
    #[default]
    Truth,
    Labels,
}

#[derive(Clone, PartialEq)]
struct EvaluationInputs {
    in_use: ModelInUse,
    /// The key of the ground truth that is tested on, which may be none.
    truths_key: u64,
}

#[derive(Clone, PartialEq)]
struct SurveyInputs {
    in_use: ModelInUse,
    thresholds: Thresholds,
}

/// An error says why there are no figures, such as too few labels. It is shown in their place.
type EvaluationOutcome = Result<Arc<Evaluation>>;

#[derive(Clone, Copy)]
pub struct ResultsTab {
    pub(super) survey: Memo<Option<Arc<Survey>>>,
    pub(super) test_against: RwSignal<TestAgainst>,
    /// The classes that are searched for.
    pub(super) sought: RwSignal<HashSet<ClassId>>,
    pub(super) thresholds: RwSignal<Thresholds>,
    pub(super) spot_check: SpotCheck,
    pub(super) measurements: Measurements,
    evaluation: Memo<Option<Arc<EvaluationOutcome>>>,
}

impl ResultsTab {
    pub fn new(project: OpenProject) -> Self {
        let test_against = RwSignal::default();
        let thresholds = RwSignal::default();
        let spot_check = SpotCheck::new(project);
        // Each answer of a spot check changes the model, so the figures wait for its end.
        let full_model = move || {
            let is_wanted = project.view.is_on(Tab::Results) && !spot_check.is_running();
            project.training.in_use().filter(|in_use| is_wanted && project.training.is_current(&in_use.model))
        };

        let truths = move || match test_against.get() {
            TestAgainst::Truth => project.document.content.read().unseen_truths(),
            TestAgainst::Labels => Vec::new(),
        };
        let inputs = move || Some(EvaluationInputs { in_use: full_model()?, truths_key: key_of(&truths()) });
        let evaluate = async move |run: &Run<EvaluationInputs, EvaluationOutcome>| {
            let in_use = &run.inputs.in_use;
            let truths = truths();
            let outcome = if truths.is_empty() {
                cross_validate(project, run.task, &in_use.library, &project.document.training_spec()).await
            } else {
                test_on_truths(project, run.task, in_use, truths).await
            };
            Ok(Arc::new(outcome.map(Arc::new)))
        };
        // It stays until the next replaces it, as labels are corrected in its lists.
        let evaluation = Stage::new(project.tasks, TESTING, inputs, evaluate)
            .latest_while(move |made, _| project.library.shown().as_ref() == Some(&made.in_use.library));

        let inputs = move || {
            Some(SurveyInputs {
                in_use: full_model().filter(|_| !project.document.is_whole())?,
                thresholds: thresholds.get(),
            })
        };
        let measure = async move |run: &Run<SurveyInputs, Survey>| {
            Survey::make(project, run.task, &run.inputs.in_use, run.inputs.thresholds).await.map(Arc::new)
        };
        // Areas get downloaded, so those of an earlier model are not shown.
        let survey = Stage::new(project.tasks, "Measuring areas", inputs, measure)
            .latest_while(move |made, _| project.training.is_current(&made.in_use.model));

        let measurements = Measurements::new(project);
        Self { survey, test_against, sought: RwSignal::default(), thresholds, spot_check, measurements, evaluation }
    }

    pub(super) fn evaluation(self) -> Option<EvaluationOutcome> {
        self.evaluation.get().as_deref().cloned()
    }
}

pub fn use_tab() -> ResultsTab {
    expect_context()
}
