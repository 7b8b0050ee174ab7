//! What a full model finds in each image.

use super::evaluating::TestSet;
use crate::exports::rendering::{ExportItem, MaskSource, RenderedItem, render};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::training::ModelInUse;
use std::collections::HashSet;
use textonic::Result;
use textonic::labels::{Areas, ClassId};
use textonic::learn::ranking::Thresholds;
use textonic::project::ImageId;

#[derive(PartialEq)]
pub struct Survey {
    pub classes: Vec<ClassId>,
    pub images: Vec<SurveyedImage>,
}

#[derive(PartialEq)]
pub struct SurveyedImage {
    pub id: ImageId,
    /// For each of the survey's classes, its area, and its score for search if the model has that class.
    pub areas: Areas,
    pub scores: Vec<f32>,
}

impl Survey {
    /// Of the final masks of all images.
    pub async fn of_project(
        project: OpenProject,
        task: Task,
        in_use: &ModelInUse,
        thresholds: Thresholds,
    ) -> Result<Self> {
        let source = MaskSource::Final(&in_use.model, &in_use.library);
        Self::make(project, task, ExportItem::of_project(project)?, source, thresholds).await
    }

    /// Of the model's result alone, on the images that test it.
    pub async fn of_test_set(project: OpenProject, task: Task, set: &TestSet, thresholds: Thresholds) -> Result<Self> {
        let ModelInUse { model, library } = &set.in_use;
        let tested: HashSet<ImageId> = set.split.truths.iter().map(|truth| library.images[truth.image]).collect();
        let mut items = ExportItem::of_project(project)?;
        items.retain(|item| tested.contains(&item.id));
        Self::make(project, task, items, MaskSource::Model(model, Some(library)), thresholds).await
    }

    async fn make(
        project: OpenProject,
        task: Task,
        items: Vec<ExportItem>,
        source: MaskSource<'_>,
        thresholds: Thresholds,
    ) -> Result<Self> {
        let rendering = render(project, task, items, source, &[], thresholds).await?;
        // A failure has been warned of.
        let surveyed = |RenderedItem { item, outcome, .. }| {
            outcome.ok().map(|done| SurveyedImage { id: item.id, areas: done.areas, scores: done.scores })
        };
        Ok(Self {
            classes: rendering.classes.iter().map(|class| class.id).collect(),
            images: rendering.items.into_iter().filter_map(surveyed).collect(),
        })
    }
}
