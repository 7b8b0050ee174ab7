//! Runs a model on labelled images, and sets its answers beside the labels.

use crate::Result;
use crate::features::{FeatureReader, FeatureSource};
use crate::imaging::{Mask, Rect, mask};
use crate::labels::{ClassId, Label, Layer, PatchRef};
use crate::learn::prediction::Prediction;
use crate::math::{self, Random};
use crate::model::{Detail, Model, Segmenting};
use crate::train::LabelledImage;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

pub const STAGE: &str = "Testing";

/// Only this many patches of each image are kept to look at, so that no one image fills a cell of the matrix.
const MAX_SAMPLES_PER_IMAGE: usize = 200;

/// Some images' part of an evaluation.
#[derive(Default)]
pub struct Trial {
    pub counts: Vec<Count>,
    pub samples: Vec<Sample>,
    pub stage_counts: StageCounts,
}

/// How many pixels, or whole images, with one label were given one class.
pub struct Count {
    pub truth: Label,
    pub predicted: ClassId,
    pub count: u64,
}

#[derive(Clone)]
pub struct Sample {
    pub patch_ref: PatchRef,
    pub truth: Label,
    pub prediction: Prediction,
}

/// The labelled pixels, and how many of them are right after each stage of making a mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageCounts {
    pub right_by_patch: u64,
    pub right_in_context: u64,
    pub pixels: u64,
}

impl std::ops::AddAssign for StageCounts {
    fn add_assign(&mut self, other: Self) {
        self.right_by_patch += other.right_by_patch;
        self.right_in_context += other.right_in_context;
        self.pixels += other.pixels;
    }
}

impl Trial {
    pub fn of_whole_images(model: &Model, images: &[LabelledImage], source: &dyn FeatureSource) -> Result<Self> {
        let mut patch_refs = Vec::new();
        let mut truths = Vec::new();
        for image in images {
            if let Some(truth) = evidence(image).patch_labels(&image.layout)[0] {
                patch_refs.push(PatchRef { image: image.image as u32, patch: 0 });
                truths.push(truth);
            }
        }
        let reader = FeatureReader { config: &model.config, source };
        let blocks = reader.scan(STAGE, &patch_refs, |rows| model.predict_proba(&rows))?;
        let mut trial = Self::default();
        for (patch_ref, truth, probabilities) in
            itertools::izip!(patch_refs, truths, blocks.iter().flat_map(math::rows))
        {
            let prediction = Prediction::of(model, probabilities);
            trial.samples.push(Sample { patch_ref, truth, prediction });
            trial.counts.push(Count { truth, predicted: prediction.class, count: 1 });
        }
        Ok(trial)
    }

    pub fn of_mask(model: &Model, image: &LabelledImage, source: &dyn FeatureSource) -> Result<Self> {
        let features = source.image_features(image.image)?;
        let evidence = evidence(image);
        let by_patch = model.probabilities(&features, Detail::Patches);
        let in_context = model.in_context(&features, by_patch.clone(), Detail::Context);
        let last = if model.detail == Detail::Patches { &by_patch } else { &in_context };

        let mut samples = Vec::new();
        for (patch, probabilities, truth) in
            itertools::izip!(0.., math::rows(last), evidence.patch_labels(&image.layout))
        {
            if let Some(truth) = truth {
                let patch_ref = PatchRef { image: image.image as u32, patch };
                samples.push(Sample { patch_ref, truth, prediction: Prediction::of(model, probabilities) });
            }
        }
        let samples = Random::new(image.image as u64).choose(&samples, MAX_SAMPLES_PER_IMAGE);

        let size = (image.layout.width, image.layout.height);
        let original = || source.picture(image.image);
        let count_pixels = |probabilities, detail| -> Result<Vec<Count>> {
            let mask =
                model.segment(&Segmenting { features: &features, probabilities, detail, original: &original }, size)?;
            Ok(overlap(&evidence, &mask))
        };
        let counts = count_pixels(last, model.detail)?;
        let right_at = |probabilities, detail| -> Result<u64> {
            Ok(if detail == model.detail { right(&counts) } else { right(&count_pixels(probabilities, detail)?) })
        };
        let stage_counts = StageCounts {
            right_by_patch: right_at(&by_patch, Detail::Patches)?,
            right_in_context: right_at(&in_context, Detail::Context)?,
            pixels: counts.iter().map(|cell| cell.count).sum(),
        };
        Ok(Self { counts, samples, stage_counts })
    }
}

/// The labels that a model may be judged by: not the ignored ones, and not its own suggestions.
fn evidence(image: &LabelledImage) -> Layer {
    image.layer.map(|label| label.is_taught().then_some(label))
}

fn right(counts: &[Count]) -> u64 {
    counts.iter().filter(|cell| cell.truth.class == cell.predicted).map(|cell| cell.count).sum()
}

/// How many pixels of each label the mask gives each class.
fn overlap(truth: &Layer, mask: &Mask) -> Vec<Count> {
    let mut areas_by_label: HashMap<Label, [u64; mask::IDS]> = HashMap::new();
    for (Rect { x, y, width, height }, label) in truth.rects() {
        let areas = areas_by_label.entry(label).or_insert([0; mask::IDS]);
        for run in (y..y + height).flat_map(|y| mask.row(y)[x..x + width].chunk_by(u8::eq)) {
            areas[usize::from(run[0])] += run.len() as u64;
        }
    }
    let mut counts = Vec::new();
    for (truth, areas) in areas_by_label {
        for (predicted, count) in (0..ClassId::from(mask::UNLABELLED)).zip(areas) {
            if count > 0 {
                counts.push(Count { truth, predicted, count });
            }
        }
    }
    counts
}
