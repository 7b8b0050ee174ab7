//! Trains the stage that classifies single pixels.
//!
//! 1. `plan` tells from the labels whether there is to be one, and at which scale.
//! 2. `sampling` draws labelled pixels, and `reading` gives their features.
//! 3. `fitting` fits the networks.
//! 4. `evidence` decides about exposure, and how far the stage is trusted beside the patches.

mod evidence;
mod fitting;
mod plan;
mod reading;
mod sampling;

use super::Effort;
use super::holdout::{HeldOut, MIN_GROUPS};
use super::trainer::Trainer;
use crate::classify::{Examples, Network};
use crate::features::FeatureReader;
use crate::features::filter_bank::{COARSE, PixelSource, Responses};
use crate::labels::{ClassId, is_finer_than_patches};
use crate::math::{self, Matrix};
use crate::model::{Levelling, PatchScores, PixelStage};
use crate::{Result, work};
use evidence::HeldOutPixels;
use fitting::{Capacity, Fitter};
use itertools::Itertools;
use plan::{Plan, Teaching};
use reading::{PixelReader, Read};
use sampling::Sample;

/// The weight of a stage that no held-out mask has judged, where a class is too thin for patches.
const WEIGHT_FOR_THIN: f32 = 0.9;
/// The same from strokes, beside patches that have the network.
const WEIGHT_BESIDE_NETWORK: f32 = 0.65;
/// Where none is, the brush tells how fine the person's work is: from the finest, to one as wide as a patch.
const WEIGHTS_FOR_WIDE: [f32; 2] = [0.6, 0.35];
/// Fewer held-out groups than this are too poor a judge to drop a stage that fine labels call for.
const MIN_GROUPS_TO_OVERRULE: usize = 6;

pub struct StageTrainer<'a> {
    plan: Plan,
    sample: Sample,
    reader: FeatureReader<'a>,
    colours: usize,
    token_axes: Option<Matrix>,
    effort: Effort,
    seed: u64,
}

impl<'a> StageTrainer<'a> {
    /// `None` where the labels alone show that pixels have nothing to add.
    pub fn new(trainer: &Trainer<'a>, class_ids: &[ClassId], effort: Effort) -> Result<Option<Self>> {
        let &Trainer { spec, plan: of_patches, reader, .. } = trainer;
        if !of_patches.tries_pixels {
            return Ok(None);
        }
        let can_test =
            of_patches.holds_out && of_patches.labels.iter().map(|own| own.group).unique().count() >= MIN_GROUPS;
        let Some(plan) = Plan::resolve(spec, &of_patches.labels, reader.source, effort, can_test)? else {
            return Ok(None);
        };
        let visible = if let Effort::Quick { visible } = effort { visible } else { None };
        let seed = spec.options.classifier.seed;
        let sample = Sample::draw(&plan.labels, class_ids, plan.budget, visible, seed);
        // A class that is only suggested has no pixel to learn from, and the stage would never find it.
        if sample.class_shares().contains(&0.0) {
            return Ok(None);
        }
        let mut colours = 0;
        for visits in sample.by_image() {
            let channels = reader.source.image_features(plan.labels[visits[0].labels].image)?.signal.channels;
            colours = PixelSource::colours_of(&spec.config, channels);
            if colours > 0 {
                break;
            }
        }
        let token_axes = reading::token_axes(reader, &plan, &sample)?;
        Ok(Some(Self { plan, sample, reader, colours, token_axes, effort, seed }))
    }

    /// Whether it is judged by held-out images, and so must wait for the classifier that has not seen them.
    pub fn learns_from_masks(&self) -> bool {
        self.plan.teaching == Teaching::Masks
    }

    fn pixels(&self) -> PixelReader<'_> {
        let &Self { reader, ref plan, ref sample, colours, .. } = self;
        PixelReader { reader, plan, sample, colours, token_axes: self.token_axes.as_ref() }
    }

    fn blank(&self) -> Responses {
        Responses::blank(self.colours).with_blank_tokens(self.token_axes.as_ref())
    }

    fn stage(&self, levelling: Option<Levelling>, coarse: Option<Network>, fine: Network, weight: f32) -> PixelStage {
        let token_axes = self.token_axes.clone();
        PixelStage { scale: self.plan.scale, colours: self.colours, token_axes, levelling, coarse, fine, weight }
    }

    fn fitter(&self, capacity: Capacity) -> Fitter<'_> {
        Fitter { sample: &self.sample, capacity, seed: self.seed }
    }

    /// `None` where patches alone do as well.
    pub fn train(mut self, held_out: Option<&HeldOut>) -> Result<Option<PixelStage>> {
        let dims = self.blank().feature_levels(0).len();
        let Read { mut labelled, mut probes } = self.pixels().read(None, dims, None)?;
        let is_thin = self.learns_from_masks() || evidence::has_thin_class(&self.sample, &labelled.rows, &probes.rows);
        if self.plan.teaching == Teaching::Clusters && !is_thin {
            return Ok(None);
        }
        let [finest, widest] = WEIGHTS_FOR_WIDE;
        let mut weight =
            if is_thin { WEIGHT_FOR_THIN } else { finest + (widest - finest) * self.plan.patches_wide.min(1.0) };
        // Tokens would blur a thin class to their own width. The patches have them, and tell where it is.
        if is_thin && !self.learns_from_masks() && self.token_axes.is_some() {
            let tokens = self.blank().token_columns();
            let others = (0..dims).filter(|column| !tokens.contains(column)).collect_vec();
            labelled.rows = math::select_columns(&labelled.rows, &others);
            probes.rows = math::select_columns(&probes.rows, &others);
            self.token_axes = None;
            weight = WEIGHT_BESIDE_NETWORK;
        }

        let Self { plan, sample, .. } = &self;
        let blank = self.blank();
        let levels = blank.feature_levels(0);
        let grey_columns = blank.grey_columns();
        let levelling = evidence::levelling(&labelled, grey_columns[1], &sample.labels());
        if let Some(levelling) = levelling {
            labelled.level(levelling, &grey_columns);
            probes.level(levelling, &grey_columns);
        }
        let examples = self.examples(labelled.rows);
        let is_preview = matches!(self.effort, Effort::Quick { .. });
        let fitter = self.fitter(if is_thin && !is_preview { Capacity::FULL } else { Capacity::SMALL });
        let fine = match plan.teaching {
            Teaching::Masks if is_preview => fitter.on_masks(&examples, plan.steps),
            Teaching::Masks => return self.train_with_context(examples, levelling, held_out),
            Teaching::Strokes => fitter.on_strokes(&examples, &levels, &probes.rows, plan.steps),
            Teaching::Clusters => {
                let examples = fitter.without_contradictions(examples, &levels, plan.steps / 2);
                fitter.on_strokes(&examples, &levels, &probes.rows, plan.steps)
            }
        };
        Ok(Some(self.stage(levelling, None, fine, weight)))
    }

    /// Fits the coarse network, reads the pixels again with its context, and lets any held-out masks judge the result.
    fn train_with_context(
        &self,
        mut examples: Examples,
        levelling: Option<Levelling>,
        held_out: Option<&HeldOut>,
    ) -> Result<Option<PixelStage>> {
        let Self { plan, sample, .. } = self;
        let fitter = self.fitter(Capacity::FULL);
        let held_groups = held_out.map_or(&[][..], |held_out| &held_out.groups);
        let is_held = |index: &usize| held_groups.contains(&examples.groups[*index]);
        let (mut tested, mut kept): (Vec<_>, Vec<_>) = (0..examples.len()).partition(is_held);
        if kept.is_empty() {
            kept.append(&mut tested);
        }

        let mut blank = self.blank();
        examples.rows = math::owned(examples.rows.slice(ndarray::s![.., blank.grey_columns()[COARSE]..]));
        let coarse = fitter.plain(&examples.select(&kept), plan.steps / 2);
        blank.add_blank_context(examples.classes);
        examples.rows = self.pixels().read(Some(&coarse), blank.feature_levels(0).len(), levelling)?.labelled.rows;

        let mut weight = WEIGHT_FOR_THIN;
        if let Some(held_out) = held_out.filter(|_| !tested.is_empty()) {
            let Examples { rows, labels, .. } = examples.select(&tested);
            let own_scores = fitter.on_masks(&examples.select(&kept), plan.steps / 4).scores(rows.view());
            let pixels = HeldOutPixels { labels, own_scores, patch_scores: self.patch_scores(held_out)? };
            let (best, is_a_gain) = pixels.best_weight(&sample.class_shares());
            let is_called_for = is_finer_than_patches(plan.patches_wide) && held_groups.len() < MIN_GROUPS_TO_OVERRULE;
            if !is_a_gain && !is_called_for {
                return Ok(None);
            }
            weight = best;
        } else if !is_finer_than_patches(plan.patches_wide) {
            return Ok(None);
        }
        let fine = fitter.on_masks(&examples, plan.steps);
        Ok(Some(self.stage(levelling, Some(coarse), fine, weight)))
    }

    fn examples(&self, rows: Matrix) -> Examples {
        let Self { plan, sample, .. } = self;
        Examples {
            rows,
            labels: sample.labels(),
            groups: sample.points().map(|(visit, _)| plan.labels[visit.labels].group).collect(),
            weights: sample.weights(),
            classes: sample.classes,
        }
    }

    /// For the points of the held-out groups, in their order.
    fn patch_scores(&self, held_out: &HeldOut) -> Result<Matrix> {
        let Self { reader, plan, sample, .. } = self;
        let images = sample.by_image();
        let images =
            images.filter(|visits| held_out.groups.contains(&plan.labels[visits[0].labels].group)).collect_vec();
        let parts = work::try_map("Testing pixels", images.len(), |index| {
            let labels = &plan.labels[images[index][0].labels];
            let features = reader.source.image_features(labels.image)?;
            let mut probabilities = held_out.fit.of_patches(reader.config, &features);
            if let Some(context) = &held_out.context {
                probabilities = context.apply(&features, &probabilities);
            }
            let scores = PatchScores::new(&probabilities, features.layout.grid);
            let size = (labels.layout.grid.width, labels.layout.grid.height);
            let points = images[index].iter().flat_map(|visit| &visit.points);
            Ok(points.flat_map(|point| scores.at(point.x, point.y, size)).collect_vec())
        })?;
        Ok(math::matrix(parts.concat(), sample.classes))
    }
}
