//! Honest figures: only from groups that the classifier did not see, and never from suggested labels.

use super::confusion::Confusion;
use crate::features::{FeatureReader, FeatureSource};
use crate::imaging::{Mask, Picture, Rect};
use crate::labels::PatchRef;
use crate::labels::{Class, ClassId, IGNORED, Label, Layer, Origin};
use crate::math::{self, Random};
use crate::model::{Detail, Model};
use crate::train::LabelledImage;
use crate::{Result, error, work};
use serde::{Deserialize, Serialize};

/// The samples kept for each cell of the matrix, to look at.
const SHOWN_PER_CELL: usize = 60;

/// What a classifier that had not seen a labelled sample made of it. Classes are indices.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub patch_ref: PatchRef,
    pub truth: u16,
    pub predicted: u16,
    pub confidence: f32,
    pub is_direct: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// How the figures were made, as a sentence.
    pub method: String,
    /// Whether it is of images set aside for testing, and not of the training labels in turn.
    pub is_of_test_set: bool,
    pub classes: Vec<Class>,
    /// Against direct labels: accuracy.
    pub direct: Confusion,
    /// Against labels by cluster, which follow from the features: only agreement.
    pub by_cluster: Confusion,
    /// For masks, the share of pixels right patch by patch, and then with context.
    pub stages: Option<[f32; 2]>,
    /// The most confident first.
    pub outcomes: Vec<Outcome>,
    stage_counts: [u64; 3],
}

pub type Originals<'a> = &'a (dyn Fn(usize) -> Result<Picture> + Sync);

impl Evaluation {
    pub(super) fn empty(classes: &[Class], method: String) -> Self {
        let direct = Confusion::new(classes.len());
        let by_cluster = Confusion::new(classes.len());
        Self {
            method,
            is_of_test_set: false,
            classes: classes.to_vec(),
            direct,
            by_cluster,
            stages: None,
            outcomes: Vec::new(),
            stage_counts: [0; 3],
        }
    }

    pub fn unit(&self) -> &'static str {
        if self.stages.is_some() { "pixels" } else { "images" }
    }

    /// Whether accuracy rests on enough labels to be the main figure, rather than agreement.
    pub fn has_enough_direct(&self) -> bool {
        4 * self.direct.total() >= self.by_cluster.total()
    }

    fn index(&self, id: ClassId) -> Option<usize> {
        self.classes.iter().position(|class| class.id == id)
    }

    fn count(&mut self, truth: Label, predicted: ClassId, count: u64) {
        if let (Some(row), Some(column)) = (self.index(truth.class), self.index(predicted)) {
            if truth.origin == Origin::Direct { &mut self.direct } else { &mut self.by_cluster }
                .add(row, column, count);
        }
    }

    /// Adds what `model` makes of the lessons.
    pub(super) fn add(
        &mut self,
        model: &Model,
        labelled_images: &[LabelledImage],
        source: &dyn FeatureSource,
        originals: Originals,
    ) -> Result<()> {
        if model.config.unit.is_image() {
            self.take(Trial::of_whole_images(model, labelled_images, source)?);
        } else {
            for batch in labelled_images.chunks(64) {
                let run = |index: usize| Trial::of_mask(model, &batch[index], source, originals);
                work::try_map("Testing", batch.len(), run)?.into_iter().for_each(|trial| self.take(trial));
                self.thin_outcomes();
            }
        }
        Ok(())
    }

    fn take(&mut self, trial: Trial) {
        trial.counts.into_iter().for_each(|(truth, predicted, count)| self.count(truth, predicted, count));
        self.add_stage_counts(trial.stage_counts);
        for (patch_ref, label, predicted, confidence) in trial.samples {
            if let (Some(truth), Some(predicted)) = (self.index(label.class), self.index(predicted)) {
                let is_direct = label.origin == Origin::Direct;
                self.outcomes.push(Outcome {
                    patch_ref,
                    truth: truth as u16,
                    predicted: predicted as u16,
                    confidence,
                    is_direct,
                });
            }
        }
    }

    fn add_stage_counts(&mut self, counts: [u64; 3]) {
        self.stage_counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }

    fn thin_outcomes(&mut self) {
        self.outcomes.sort_by_cached_key(|one| one.patch_ref.sort_key());
        self.outcomes.sort_by_cached_key(|one| math::sort_key(-one.confidence));
        let mut kept = std::collections::HashMap::new();
        self.outcomes.retain(|one| {
            *kept.entry((one.truth, one.predicted, one.is_direct)).and_modify(|n| *n += 1).or_insert(1)
                <= SHOWN_PER_CELL
        });
    }

    /// The sum of the parts of one evaluation, such as its folds.
    pub fn of_parts(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let sum = parts.into_iter().reduce(|mut sum, part| {
            sum.direct.merge(&part.direct);
            sum.by_cluster.merge(&part.by_cluster);
            sum.add_stage_counts(part.stage_counts);
            sum.outcomes.extend(part.outcomes);
            sum
        });
        let mut sum = sum.filter(|sum| sum.direct.total() + sum.by_cluster.total() > 0).ok_or_else(|| {
            error!("there is nothing to test on: label at least two samples of a class, in different images")
        })?;
        sum.thin_outcomes();
        let [local, context, pixels] = sum.stage_counts;
        sum.stages = (pixels > 0).then(|| [local, context].map(|right| (right as f64 / pixels as f64) as f32));
        Ok(sum)
    }
}

/// One image's part of an evaluation.
#[derive(Default)]
struct Trial {
    counts: Vec<(Label, ClassId, u64)>,
    samples: Vec<(PatchRef, Label, ClassId, f32)>,
    stage_counts: [u64; 3],
}

impl Trial {
    fn of_whole_images(model: &Model, labelled_images: &[LabelledImage], source: &dyn FeatureSource) -> Result<Self> {
        let labelled = |labelled_image: &LabelledImage| {
            let label = evidence(labelled_image).patch_labels(&labelled_image.layout)[0]?;
            Some((PatchRef { image: labelled_image.image as u32, patch: 0 }, label))
        };
        let (patch_refs, labels): (Vec<PatchRef>, Vec<Label>) = labelled_images.iter().filter_map(labelled).unzip();
        let blocks = FeatureReader { config: &model.config, source }
            .scan("Testing", &patch_refs, |rows| model.predict_proba(&rows))?;
        let mut trial = Self::default();
        for (patch_ref, label, shares) in itertools::izip!(patch_refs, labels, blocks.iter().flat_map(math::rows)) {
            let best = math::argmax(shares);
            trial.samples.push((patch_ref, label, model.classes[best].id, shares[best]));
            trial.counts.push((label, model.classes[best].id, 1));
        }
        Ok(trial)
    }

    fn of_mask(
        model: &Model,
        labelled_image: &LabelledImage,
        source: &dyn FeatureSource,
        originals: Originals,
    ) -> Result<Self> {
        let image_features = source.image_features(labelled_image.image)?;
        let layout = &labelled_image.layout;
        let evidence = evidence(labelled_image);
        let local = model.probabilities(&image_features, Detail::Patches);
        let contextual = model.in_context(&image_features, local.clone(), Detail::Context);
        let last = if model.detail == Detail::Patches { &local } else { &contextual };
        let mut trial = Self::default();
        for (patch, (shares, label)) in math::rows(last).zip(evidence.patch_labels(layout)).enumerate() {
            let patch_ref = PatchRef { image: labelled_image.image as u32, patch: patch as u32 };
            let best = math::argmax(shares);
            trial.samples.extend(label.map(|truth| (patch_ref, truth, model.classes[best].id, shares[best])));
        }

        // A few patches from each image, so that no one image fills a cell.
        trial.samples = Random::new(labelled_image.image as u64).choose(&trial.samples, 200);
        let size = (layout.width, layout.height);
        let tally = |shares, detail| {
            let mask = model.segment(&image_features, shares, detail, size, &|| originals(labelled_image.image));
            mask.map(|mask| overlap(&evidence, &mask))
        };
        trial.counts = tally(last, model.detail)?;
        let right = |counts: &[(Label, ClassId, u64)]| {
            counts.iter().filter(|(truth, predicted, _)| truth.class == *predicted).map(|one| one.2).sum::<u64>()
        };
        let right_at = |shares, detail| match detail == model.detail {
            true => Ok(right(&trial.counts)),
            false => tally(shares, detail).map(|counts| right(&counts)),
        };
        let total = trial.counts.iter().map(|one| one.2).sum();
        trial.stage_counts = [right_at(&local, Detail::Patches)?, right_at(&contextual, Detail::Context)?, total];
        Ok(trial)
    }
}

fn evidence(labelled_image: &LabelledImage) -> Layer {
    labelled_image
        .layer
        .map(|label| Some(label).filter(|label| label.class != IGNORED && label.origin != Origin::Suggested))
}

/// How many pixels of each label the mask gives each class.
fn overlap(truth: &Layer, mask: &Mask) -> Vec<(Label, ClassId, u64)> {
    let mut counts: std::collections::HashMap<Label, [u64; 256]> = Default::default();
    for (Rect { x, y, width, height }, label) in truth.rects() {
        let counts = counts.entry(label).or_insert([0; 256]);
        for run in (y..y + height).flat_map(|y| mask.row(y)[x..x + width].chunk_by(u8::eq)) {
            counts[usize::from(run[0])] += run.len() as u64;
        }
    }
    let cells = counts
        .into_iter()
        .flat_map(|(label, counts)| (0..255).zip(counts).map(move |(class, count)| (label, class, count)));
    cells.filter(|cell| cell.2 > 0).collect()
}

/// Tests a model on lessons that it was not trained on.
pub fn test(
    model: &Model,
    classes: &[Class],
    labelled_images: &[LabelledImage],
    source: &dyn FeatureSource,
    originals: Originals,
) -> Result<Evaluation> {
    let mut evaluation = Evaluation::empty(
        classes,
        format!("Tested on {} images that the model was not trained on.", labelled_images.len()),
    );
    evaluation.add(model, labelled_images, source, originals)?;
    Evaluation::of_parts([Evaluation { is_of_test_set: true, ..evaluation }])
}
