//! Tests a classifier on labels that it has not learned from.

use crate::platform::batches::Batches;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::fresh_key;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::training::{ModelInUse, TrainedModel};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::learning::{Evaluate, Test};
use textonic::learn::cross_validation;
use textonic::learn::evaluation::{Evaluation, TestSplit};
use textonic::train::{Effort, TrainingSpec};
use textonic::{Result, error};

pub const TESTING: &str = "Testing the classifier";

/// The project's ground truth, with a model that has learned nothing from its images.
pub struct TestSet {
    id: u64,
    pub in_use: ModelInUse,
    pub split: TestSplit,
}

impl PartialEq for TestSet {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl TestSet {
    /// `in_use` has the project's own model, which serves unless those images have labels.
    pub async fn make(project: OpenProject, task: Task, mut in_use: ModelInUse) -> Result<Self> {
        let mut split =
            project.document.content.read().test_split().ok_or_else(|| error!("there is no ground truth"))?;
        split.training = project.refinement.usable(split.training);
        if split.left_out > 0 {
            let pool = project.pool.reporting_to(task);
            let model =
                TrainedModel::train(pool, project.document, &in_use.library, split.training.clone(), Effort::Answers)
                    .await?;
            in_use.model = Arc::new(model);
        }
        Ok(Self { id: fresh_key(), in_use, split })
    }

    pub async fn evaluate(&self, project: OpenProject, task: Task) -> Result<Evaluation> {
        let mut attachments = Attachments::default();
        let ModelInUse { model, library } = &self.in_use;
        let store = library.attach_with_originals(&model.facts.config, project.document, &mut attachments);
        let job = Evaluate { store, test: Test::Truth(model.attach(&mut attachments), self.split.clone()) };
        project.pool.reporting_to(task).run(job, attachments).await
    }
}

/// With a worker for each fold.
pub async fn cross_validate(
    project: OpenProject,
    task: Task,
    library: &Library,
    spec: &TrainingSpec,
) -> Result<Evaluation> {
    let test_fold = async |folds: Vec<usize>| {
        let mut attachments = Attachments::default();
        let store = library.attach_with_originals(&spec.config, project.document, &mut attachments);
        let job = Evaluate { store, test: Test::Fold(spec.clone(), folds[0]) };
        Ok(vec![project.pool.run(job, attachments).await?])
    };
    let folds = Batches::one_by_one(0..cross_validation::most_folds(spec));
    let largest = spec.labelled_images.iter().map(|image| image.layout.pixels()).max().unwrap_or(0);
    Evaluation::of_parts(folds.run(task, TESTING, project.pool.size_for_images(largest), test_fold).await?)
}
