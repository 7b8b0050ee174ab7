//! The stages of the Results tab, which run only while it is shown or the survey is measured, and what it keeps meanwhile.

use super::evaluating::{TESTING, TestSet, cross_validate};
use super::place::{HeldLists, Place};
use super::search::RankBy;
use super::smaller::Measurements;
use super::spot_check::SpotCheckDialog;
use super::survey::Survey;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::Task;
use crate::project::{OpenProject, Tab};
use crate::stages::labels::accepted_class;
use crate::stages::training::ModelInUse;
use leptos::prelude::*;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use textonic::Result;
use textonic::labels::{ClassId, Layer};
use textonic::learn::evaluation::Evaluation;
use textonic::learn::ranking::Thresholds;
use textonic::project::ImageId;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TestAgainst {
    /// If there is any that the model has not seen.
    #[default]
    Truth,
    Labels,
}

#[derive(Clone, PartialEq)]
struct TestSetInputs {
    in_use: ModelInUse,
    truths: BTreeMap<ImageId, Arc<Layer>>,
}

#[derive(Clone, PartialEq)]
struct EvaluationInputs {
    in_use: ModelInUse,
    /// Without one, the labels are cross-validated.
    test_set: Option<Arc<TestSet>>,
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
    pub survey: Memo<Option<Arc<Survey>>>,
    /// The same on the ground truth's images, by a model that has not seen them.
    pub(super) test_survey: Memo<Option<Arc<Survey>>>,
    pub(super) test_against: RwSignal<TestAgainst>,
    /// The classes that are searched for.
    pub(super) sought: RwSignal<HashSet<ClassId>>,
    pub(super) rank_by: RwSignal<RankBy>,
    pub(super) thresholds: RwSignal<Thresholds>,
    pub(super) spot_check: SpotCheckDialog,
    pub(super) measurements: Measurements,
    pub(super) place: Place,
    evaluation: Memo<Option<Arc<EvaluationOutcome>>>,
}

impl ResultsTab {
    pub fn new(project: OpenProject) -> Self {
        let test_against = RwSignal::<TestAgainst>::default();
        let thresholds = RwSignal::default();
        let full_model_on = move |tabs: &[Tab]| {
            let is_wanted = tabs.contains(&project.view.tab.get());
            project.training.in_use().filter(|in_use| is_wanted && project.training.is_current(&in_use.model))
        };
        let full_model = move || full_model_on(&[Tab::Results]);

        let inputs = move || {
            let in_use = full_model()?;
            let document = project.document.content.read();
            document.test_split().map(|_| TestSetInputs { in_use, truths: document.truths.clone() })
        };
        let make = async move |run: &Run<TestSetInputs, TestSet>| {
            TestSet::make(project, run.task, run.inputs.in_use.clone()).await.map(Arc::new)
        };
        let test_set = Stage::new(project.tasks, TESTING, inputs, make);

        let inputs = move || {
            let is_on_truth = test_against.get() == TestAgainst::Truth && test_set.inputs().is_some();
            let test_set = if is_on_truth { Some(test_set.current()?) } else { None };
            Some(EvaluationInputs { in_use: full_model()?, test_set })
        };
        let evaluate = async move |run: &Run<EvaluationInputs, EvaluationOutcome>| {
            let EvaluationInputs { in_use, test_set } = &run.inputs;
            let outcome = match test_set {
                Some(test_set) => test_set.evaluate(project, run.task).await,
                None => cross_validate(project, run.task, &in_use.library, &project.refinement.training_spec()).await,
            };
            Ok(Arc::new(outcome.map(Arc::new)))
        };
        // It stays until the next replaces it, as labels are corrected in its lists.
        let evaluation = Stage::new(project.tasks, TESTING, inputs, evaluate)
            .latest_while(move |made, _| project.library.shown().as_ref() == Some(&made.in_use.library));

        let inputs = move || {
            Some(SurveyInputs {
                in_use: full_model_on(&[Tab::Results, Tab::Measure]).filter(|_| !project.document.is_whole())?,
                thresholds: thresholds.get(),
            })
        };
        let measure = async move |run: &Run<SurveyInputs, Survey>| {
            Survey::of_project(project, run.task, &run.inputs.in_use, run.inputs.thresholds).await.map(Arc::new)
        };
        // Areas get downloaded, so those of an earlier model are not shown.
        let survey = Stage::new(project.tasks, "Making masks", inputs, measure).latest_while(move |made, _| {
            project.training.is_current(&made.in_use.model)
                && project.training.model.get().as_ref() == Some(&made.in_use.model)
        });

        let inputs = move || Some((test_set.current().filter(|_| !project.document.is_whole())?, thresholds.get()));
        let measure = async move |run: &Run<(Arc<TestSet>, Thresholds), Survey>| {
            let (test_set, thresholds) = &run.inputs;
            Survey::of_test_set(project, run.task, test_set, *thresholds).await.map(Arc::new)
        };
        let test_survey = Stage::new(project.tasks, TESTING, inputs, measure)
            .latest_while(move |(made, _), _| test_set.current().as_ref() == Some(made));

        Self {
            survey,
            test_survey,
            test_against,
            sought: RwSignal::default(),
            rank_by: RwSignal::default(),
            thresholds,
            spot_check: SpotCheckDialog::new(project),
            measurements: Measurements::new(project),
            place: Place::new(project, move || (test_against.get(), project.document.settings.get())),
            evaluation,
        }
    }

    /// Those that this tab shows, or would show.
    pub async fn held_out_figures(self, project: OpenProject, task: Task, in_use: &ModelInUse) -> EvaluationOutcome {
        let has_truth = project.document.content.read().test_split().is_some();
        let evaluation = if has_truth && self.test_against.get() == TestAgainst::Truth {
            TestSet::make(project, task, in_use.clone()).await?.evaluate(project, task).await
        } else {
            cross_validate(project, task, &in_use.library, &project.refinement.training_spec()).await
        };
        evaluation.map(Arc::new)
    }

    /// What the lists of samples show.
    pub(super) fn lists(self, project: OpenProject) -> HeldLists {
        let unlabelled = || project.labels.shown().samples_where(|label| accepted_class(label).is_none());
        self.place.held.get().unwrap_or_else(|| HeldLists {
            evaluation: self.evaluation().and_then(Result::ok),
            predictions: project.predictions.shown.get().filter(|_| !project.labels.shown().all().is_empty()),
            unlabelled: Arc::new(if project.document.is_whole() { unlabelled() } else { Vec::new() }),
        })
    }

    pub(super) fn evaluation(self) -> Option<EvaluationOutcome> {
        self.evaluation.get().as_deref().cloned()
    }
}

pub fn use_tab() -> ResultsTab {
    expect_context()
}
