//! What a full model finds in each image.

use super::evaluating::TestSet;
use crate::exports::rendering::{ExportItem, MaskSource, RenderOptions, RenderedItem, render};
use crate::platform::blobs::Slice;
use crate::platform::hashing::fresh_key;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::training::ModelInUse;
use std::collections::HashSet;
use textonic::Result;
use textonic::jobs::exporting::{Product, Rendered};
use textonic::labels::{Areas, ClassId};
use textonic::learn::ranking::Thresholds;
use textonic::project::ImageId;

pub struct Survey {
    key: u64,
    pub classes: Vec<ClassId>,
    pub images: Vec<SurveyedImage>,
}

impl PartialEq for Survey {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

pub struct SurveyedImage {
    pub id: ImageId,
    /// What its files are called.
    pub stem: String,
    /// See [`Product::Kept`].
    pub mask: Slice,
    /// For each of the survey's classes, its area, and its score for search if the model has that class.
    pub areas: Areas,
    pub scores: Vec<f32>,
    /// Of each class, those that are direct labels.
    pub labelled_pixels: Vec<u64>,
    pub largest_objects: Vec<u32>,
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
        let options = RenderOptions { thresholds, ..RenderOptions::of(&[Product::Kept]) };
        let rendering = render(project, task, items, source, options).await?;
        // A failure has been warned of.
        let surveyed = |RenderedItem { item, outcome, pack }| {
            let Rendered { areas, scores, labelled_pixels, largest_objects, kept, .. } = outcome.ok()?;
            Some(SurveyedImage {
                id: item.id,
                stem: item.stem,
                mask: pack.at(kept?),
                areas,
                scores,
                labelled_pixels,
                largest_objects,
            })
        };
        Ok(Self {
            key: fresh_key(),
            classes: rendering.classes.iter().map(|class| class.id).collect(),
            images: rendering.items.into_iter().filter_map(surveyed).collect(),
        })
    }
}
