//! Trains without some of the images, and on those decides about position and learns the CRF.

use super::error::Result;
use super::plan::{Context, Usage};
use super::trainer::{Fit, Trainer};
use super::{Decision, PatchLabels, TrainingSet, context};
use crate::classify::{self, Examples};
use crate::features::{self, Block, FeatureTransform, Role};
use crate::math::Random;
use crate::model::CrfStage;
use crate::work;
use itertools::Itertools;

/// One group in this many is held out, which leaves most to train on.
const GROUPS_PER_HELD_OUT: usize = 4;
/// More held-out groups would cost time, and hardly sharpen a choice between two.
const MAX_HELD_OUT: usize = 24;
/// With fewer groups, the classifier on trial would have seen a single one.
pub const MIN_GROUPS: usize = 3;
/// A few held-out images are a noisy judge, so what the images' layout suggests wins unless it is this much less right.
const BENEFIT_OF_THE_DOUBT: f32 = 0.015;
/// Enough examples to tell whether the images have an up.
const LAYOUT_SAMPLE: usize = 5000;

pub struct Settled {
    pub columns: FeatureTransform,
    pub context: Option<CrfStage>,
    pub decision: Option<Decision>,
    pub held_out: Option<HeldOut>,
}

/// Some groups, and a classifier that has not seen them.
pub struct HeldOut {
    pub groups: Vec<u32>,
    pub fit: Fit,
    pub context: Option<CrfStage>,
}

/// The `columns` and the untrained `context` stay as they are unless the plan leaves them to held-out images.
pub fn settle(
    trainer: &Trainer,
    set: &TrainingSet,
    columns: FeatureTransform,
    context: Option<CrfStage>,
) -> Result<Settled> {
    let plan = trainer.plan;
    let mut settled = Settled { columns, context, decision: None, held_out: None };
    if plan.position != Usage::OnTrial && plan.context != Context::Learned {
        return Ok(settled);
    }

    let split = Split::new(&set.examples, &plan.labels, trainer.spec.options.classifier.seed);
    if split.tested.is_empty() && plan.position == Usage::OnTrial {
        // What cannot be tested is not trusted.
        settled.columns.columns = trainer.spec.config.local_columns().columns;
    }
    if !plan.holds_out || split.tested.is_empty() || split.groups < MIN_GROUPS {
        return Ok(settled);
    }

    let kept = classify::examples::stratified(&split.kept, plan.method.info().budget.trial, &mut Random::new(0));
    let kept = set.examples.select(&kept);
    let fit = if plan.position == Usage::OnTrial {
        let winner = try_position(trainer, &settled.columns, &kept, &set.examples.select(&split.tested))?;
        settled.columns = winner.columns;
        settled.decision = Some(Decision::Position { is_used: winner.uses_position, held_out: split.held.len() });
        winner.fit
    } else {
        trainer.fit_trial(&kept, settled.columns.clone())?
    };
    if let Some(stage) = &mut settled.context {
        let held_images = plan.labels.iter().filter(|image| split.held.contains(&image.group)).collect_vec();
        *stage = context::learn(stage, trainer.reader, &held_images, &set.class_ids, &fit)?;
    }
    settled.held_out = Some(HeldOut { groups: split.held, fit, context: settled.context.clone() });
    Ok(settled)
}

/// The examples divided by their groups.
struct Split {
    groups: usize,
    /// The groups that are held out.
    held: Vec<u32>,
    /// The examples of the other groups, class by class.
    kept: Vec<Vec<usize>>,
    tested: Vec<usize>,
}

impl Split {
    fn new(examples: &Examples, labels: &[PatchLabels], seed: u64) -> Self {
        let groups = labels.iter().map(|image| image.group).unique().collect_vec();
        let mut held = Random::new(seed).choose(&groups, (groups.len() / GROUPS_PER_HELD_OUT).clamp(1, MAX_HELD_OUT));
        let mut kept = examples.by_class();
        // Every class must stay in training, so one that is wholly held out gets a group back.
        for members in &kept {
            if let Some(&first) = members.first()
                && members.iter().all(|&index| held.contains(&examples.groups[index]))
            {
                held.retain(|&group| group != examples.groups[first]);
            }
        }
        let is_held = |index: &usize| held.contains(&examples.groups[*index]);
        for members in &mut kept {
            members.retain(|index| !is_held(index));
        }
        let tested = (0..examples.len()).filter(is_held).collect();
        Self { groups: groups.len(), held, kept, tested }
    }
}

struct Candidate {
    uses_position: bool,
    columns: FeatureTransform,
    fit: Fit,
    /// Its accuracy on the tested examples, with any benefit of the doubt.
    score: f32,
}

/// The better of the classifiers with and without position. Both see the look of the whole image.
fn try_position(trainer: &Trainer, all: &FeatureTransform, kept: &Examples, tested: &Examples) -> Result<Candidate> {
    let spec = trainer.spec.config.spec();
    let has_an_up = features::is_upright(spec.blocks(), &kept.capped(LAYOUT_SAMPLE, &mut Random::new(0)).rows);
    let candidate = |uses_position: bool| -> Result<Candidate> {
        let is_wanted = |block: &Block| uses_position || block.role != Role::Position;
        let columns = FeatureTransform {
            baselines: all.baselines.clone(),
            ..FeatureTransform::of_blocks(spec.blocks(), is_wanted)
        };
        let fit = trainer.fit_trial(kept, columns.clone())?;
        let right = classify::count_right(&fit.predict_proba(&tested.rows), &tested.labels);
        let benefit = if uses_position == has_an_up { BENEFIT_OF_THE_DOUBT } else { 0.0 };
        Ok(Candidate { uses_position, columns, fit, score: right as f32 / tested.len() as f32 + benefit })
    };
    let (with, without) = work::join(|| candidate(true), || candidate(false));
    let with = with?;
    let without = without?;
    Ok(if without.score > with.score { without } else { with })
}
