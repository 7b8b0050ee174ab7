//! What the full model finds in each image.

use crate::exports::rendering::{ExportItem, MaskSource, RenderedItem, render};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::training::ModelInUse;
use textonic::Result;
use textonic::labels::ClassId;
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
    /// For each of the survey's classes, its pixels and its score for search.
    pub areas: Vec<u64>,
    pub scores: Vec<f32>,
}

impl Survey {
    pub async fn make(project: OpenProject, task: Task, in_use: &ModelInUse, thresholds: Thresholds) -> Result<Self> {
        let source = MaskSource::Model(&in_use.model, Some(&in_use.library));
        let rendered = render(project, task, ExportItem::of_project(project)?, source, &[], thresholds).await?;
        // A failure has been warned of.
        let surveyed = |RenderedItem { item, outcome, .. }| {
            outcome.ok().map(|done| SurveyedImage { id: item.id, areas: done.areas, scores: done.scores })
        };
        let classes = in_use.model.facts.classes.iter().map(|class| class.id).collect();
        Ok(Self { classes, images: rendered.into_iter().filter_map(surveyed).collect() })
    }
}
