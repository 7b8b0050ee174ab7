//! All that is measured in the final masks of a project.

use crate::exports::rendering::BATCH;
use crate::platform::batches::Batches;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::hashing::fresh_key;
use crate::platform::tasks::Task;
use crate::platform::words::grouped;
use crate::project::OpenProject;
use crate::results::{Survey, SurveyedImage};
use itertools::Itertools;
use leptos::prelude::*;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use textonic::jobs::measuring::{MaskToMeasure, Measure};
use textonic::labels::{Class, ClassId};
use textonic::measure::{Geometry, Object, ObjectSettings};
use textonic::project::{CheckedSample, ImageId};
use textonic::{Result, ensure};

pub const MEASURING: &str = "Measuring";
/// The page holds them all, at about sixty bytes each.
const MAX_OBJECTS: usize = 5_000_000;

#[derive(Clone, PartialEq)]
pub struct MeasureInputs {
    pub survey: Arc<Survey>,
    /// For each image of the survey.
    pub geometries: Vec<Geometry>,
    /// With the classes chosen.
    pub settings: ObjectSettings,
    /// Those of the spot check.
    pub answers: Vec<CheckedSample>,
}

pub struct Measurements {
    key: u64,
    pub inputs: MeasureInputs,
    /// One for each image of the survey.
    results: Vec<ImageResult>,
    /// Image by image.
    pub objects: Vec<Object>,
    /// Each answer, with the id that the mask has there.
    pub checked: Vec<(CheckedSample, u8)>,
}

pub struct ImageResult {
    /// For each class, in the square of the image's own unit.
    pub areas: Vec<f64>,
    /// Its place among all objects.
    pub objects: Range<usize>,
    /// The encoded `Measurement`.
    pub kept: Slice,
}

#[derive(Clone, Copy)]
pub struct MeasuredImage<'a> {
    pub surveyed: &'a SurveyedImage,
    pub geometry: &'a Geometry,
    pub result: &'a ImageResult,
}

impl PartialEq for Measurements {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Measurements {
    pub async fn make(project: OpenProject, task: Task, inputs: MeasureInputs) -> Result<Self> {
        let MeasureInputs { survey, geometries, settings, answers } = &inputs;
        let ids: Vec<u8> = survey.classes.iter().map(|&id| id as u8).collect();
        let by_image = answers.iter().copied().into_group_map_by(|answer| answer.image);
        let answers_in = |index: usize| by_image.get(&survey.images[index].id).into_iter().flatten().copied();
        let count = Cell::new(0);
        let measure = async |batch: Vec<usize>| {
            let mut attachments = Attachments::default();
            let mask = |&index: &usize| MaskToMeasure {
                mask: attachments.add(&survey.images[index].mask),
                geometry: geometries[index].clone(),
                points: answers_in(index).map(|answer| answer.at).collect(),
            };
            let job = Measure { masks: batch.iter().map(mask).collect(), ids: ids.clone(), settings: settings.clone() };
            let reply = project.pool.run_for_blob(job, attachments).await?;
            count.set(count.get() + reply.output.iter().map(|own| own.objects.len()).sum::<usize>());
            ensure!(
                count.get() <= MAX_OBJECTS,
                "there are more than the limit of {} objects; raise the least area, or use the command",
                grouped(MAX_OBJECTS)
            );
            Ok(reply.output.into_iter().map(|own| (reply.blob.at(own.kept.clone()), own)).collect())
        };
        let pixels = |&index: &usize| geometries[index].area.pixels();
        let indices = 0..survey.images.len();
        let at_once = project.pool.size_for_images(indices.clone().map(|index| pixels(&index)).max().unwrap_or(0));
        let measured = Batches::new(indices, BATCH, pixels).run(task, MEASURING, at_once, measure).await?;

        let mut results = Vec::new();
        let mut objects = Vec::with_capacity(count.get());
        let mut checked = Vec::new();
        for (index, (kept, own)) in measured.into_iter().enumerate() {
            let first = objects.len();
            objects.extend_from_slice(&own.objects);
            checked.extend(answers_in(index).zip(own.ids_at_points));
            results.push(ImageResult { areas: own.areas, objects: first..objects.len(), kept });
        }
        Ok(Self { key: fresh_key(), inputs, results, objects, checked })
    }

    pub fn image(&self, index: usize) -> MeasuredImage<'_> {
        let MeasureInputs { survey, geometries, .. } = &self.inputs;
        MeasuredImage { surveyed: &survey.images[index], geometry: &geometries[index], result: &self.results[index] }
    }

    /// By name.
    pub fn images(&self) -> impl ExactSizeIterator<Item = MeasuredImage<'_>> + Clone {
        (0..self.results.len()).map(|index| self.image(index))
    }

    pub fn position(&self, id: ImageId) -> Option<usize> {
        self.inputs.survey.images.iter().position(|image| image.id == id)
    }

    pub fn image_of(&self, object: usize) -> MeasuredImage<'_> {
        self.image(self.results.partition_point(|result| result.objects.end <= object))
    }

    /// Those of the masks, as they are now called and coloured.
    pub fn classes(&self, project: OpenProject) -> Vec<Class> {
        let class = |&id: &ClassId| project.document.class(id).unwrap_or_else(|| Class::new(id, "", &[]));
        self.inputs.survey.classes.iter().map(class).collect()
    }

    /// Those whose objects were looked for.
    pub fn chosen_classes(&self, project: OpenProject) -> Vec<Class> {
        let mut classes = self.classes(project);
        classes.retain(|class| self.inputs.settings.has(class.id));
        classes
    }
}

/// The project's settings. Until classes are chosen, they are all but the ground, which has the largest objects.
pub fn chosen_settings(project: OpenProject, survey: &Survey) -> ObjectSettings {
    let mut settings = project.document.settings.read().objects.clone();
    settings.classes.get_or_insert_with(|| {
        let pixels =
            |&place: &usize| survey.images.iter().map(|image| u64::from(image.largest_objects[place])).sum::<u64>();
        let mut classes = survey.classes.clone();
        (0..classes.len()).max_by_key(pixels).map(|largest| classes.remove(largest));
        classes
    });
    settings
}
