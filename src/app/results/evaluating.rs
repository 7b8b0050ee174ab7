//! Tests a classifier on labels that it has not learned from.

use crate::platform::batches::Batches;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::training::ModelInUse;
use textonic::Result;
use textonic::jobs::learning::{Evaluate, Test};
use textonic::learn::cross_validation;
use textonic::learn::evaluation::Evaluation;
use textonic::model::Detail;
use textonic::train::{LabelledImage, TrainingSpec};

pub const TESTING: &str = "Testing the classifier";

/// With a worker for each fold.
pub async fn cross_validate(
    project: OpenProject,
    task: Task,
    library: &Library,
    spec: &TrainingSpec,
) -> Result<Evaluation> {
    let test_fold = async |folds: Vec<usize>| {
        let mut attachments = Attachments::default();
        let job = job(project, library, spec, Test::Fold(folds[0]), &mut attachments)?;
        Ok(vec![project.pool.run(job, attachments).await?])
    };
    let folds = Batches::one_by_one(0..cross_validation::most_folds(spec));
    Evaluation::of_parts(folds.run(task, TESTING, project.pool.size(), test_fold).await?)
}

pub async fn test_on_truths(
    project: OpenProject,
    task: Task,
    in_use: &ModelInUse,
    truths: Vec<LabelledImage>,
) -> Result<Evaluation> {
    let mut attachments = Attachments::default();
    let test = Test::Truth(in_use.model.attach(&mut attachments), truths);
    let job = job(project, &in_use.library, &project.document.training_spec(), test, &mut attachments)?;
    Evaluation::of_parts(vec![project.pool.reporting_to(task).run(job, attachments).await?])
}

fn job(
    project: OpenProject,
    library: &Library,
    spec: &TrainingSpec,
    test: Test,
    attachments: &mut Attachments,
) -> Result<Evaluate> {
    let mut originals = Vec::new();
    // Only discs are computed from the pixels themselves.
    if spec.options.detail == Detail::Discs {
        for &id in &library.images {
            originals.push(project.document.attach_original(id, attachments)?);
        }
    }
    Ok(Evaluate { store: library.attach(attachments), training_spec: spec.clone(), originals, test })
}
