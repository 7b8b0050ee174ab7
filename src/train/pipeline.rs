//! The steps from labels to a model, in their order.

use super::error::{Result, TrainingError};
use super::pixel_stage::StageTrainer;
use super::plan::{Context, Plan, Usage};
use super::trainer::{FinalFit, Trainer};
use super::{Decision, Effort, Grouping, PatchLabels, Trained, TrainingSet, TrainingSpec};
use super::{context, display, holdout, keyframes, sffs};
use crate::classify::Examples;
use crate::features::{Block, FeatureReader, FeatureTransform, levelling};
use crate::imaging::Framing;
use crate::labels::{Class, ClassId, PatchRef};
use crate::math::Random;
use crate::model::{DisplaySom, Model, NoveltyDetector, PixelStage};
use crate::work;

/// A pixel stage with this weight decides the masks, and the patches have little say.
const LEADING_WEIGHT: f32 = 0.8;

pub fn train(
    spec: &TrainingSpec,
    labels: &[PatchLabels],
    grouping: Grouping,
    reader: FeatureReader,
    effort: Effort,
) -> Result<Trained> {
    let plan = Plan::resolve(spec, labels, effort);
    let set = TrainingSet::gather(reader, &plan.labels, plan.max_examples, spec.options.classifier.seed)?;
    let classes = classes_of(spec, &set.class_ids)?;
    let trainer = Trainer { spec, plan: &plan, reader, label_noise: set.label_noise };

    let mut stage = StageTrainer::new(&trainer, &set.class_ids, effort)?;
    let from_masks = stage.take_if(|stage| stage.learns_from_masks());
    let of_strokes = stage.map_or(Ok(None), |stage| stage.train(None))?;

    let columns = first_columns(&trainer, &set.examples, of_strokes.as_ref());
    let context = match plan.context {
        Context::None => None,
        Context::Untrained | Context::Learned => {
            Some(context::untrained(reader, &plan.labels, classes.len(), !spec.options.isotropic)?)
        }
    };
    let settled = holdout::settle(&trainer, &set, columns, context)?;
    let (patches, of_masks) = work::join(
        || fit_patches(&trainer, set, settled.columns, grouping),
        || from_masks.map_or(Ok(None), |stage| stage.train(settled.held_out.as_ref())),
    );
    let Patches { fit: FinalFit { fit, decision: colour_decision }, monitoring, keyframes } = patches?;
    let pixels = of_masks?.or(of_strokes);

    let mut decisions: Vec<Decision> = [settled.decision, colour_decision].into_iter().flatten().collect();
    decisions.extend(pixels.as_ref().map(Decision::of_pixel_stage));
    decisions.extend(remarks_on_classes(&spec.classes, &classes));
    let (display, novelty) = monitoring.unzip();
    let model = Model {
        framing: Framing::default(),
        config: spec.config.resolved(),
        classes,
        detail: spec.options.detail,
        transform: fit.transform,
        classifier: fit.classifier,
        context: settled.context,
        pixels,
        display,
        novelty,
        exposure: None,
        detector: None,
    };
    Ok(Trained { model, decisions, keyframes })
}

/// All that is fitted to the examples of patches, or of whole images.
struct Patches {
    fit: FinalFit,
    monitoring: Option<(DisplaySom, NoveltyDetector)>,
    keyframes: Vec<PatchRef>,
}

fn fit_patches(
    trainer: &Trainer,
    mut set: TrainingSet,
    columns: FeatureTransform,
    grouping: Grouping,
) -> Result<Patches> {
    let Trainer { spec, plan, .. } = trainer;
    // The map shows all kinds of example, and so is drawn from them before any are left out.
    let display_examples = plan.has_display.then(|| set.examples.capped(display::MAX_EXAMPLES, &mut Random::new(0)));
    let mut keyframes = Vec::new();
    if let Some(count) = spec.options.keyframes {
        set = set.select(&choose_keyframes(trainer, &set.examples, &columns, count)?);
        keyframes = set.patch_refs.clone();
    }
    let fit = trainer.fit_final(&set, columns)?;
    let monitoring = display_examples
        .map(|examples| display::fit(&spec.config, &examples, &fit.fit, plan.labels.len(), grouping))
        .transpose()?;
    Ok(Patches { fit, monitoring, keyframes })
}

fn classes_of(spec: &TrainingSpec, ids: &[ClassId]) -> Result<Vec<Class>> {
    let class = |&id: &ClassId| spec.classes.iter().find(|class| class.id == id).cloned();
    ids.iter().map(class).collect::<Option<_>>().ok_or(TrainingError::UnknownClass)
}

/// The columns that the classifier may see, before held-out images have their say.
fn first_columns(trainer: &Trainer, examples: &Examples, stage: Option<&PixelStage>) -> FeatureTransform {
    let features = trainer.spec.config.spec();
    let blocks = features.blocks();
    let allowed = match trainer.plan.position {
        Usage::Dropped => FeatureTransform::of_blocks(blocks, Block::is_local),
        Usage::Kept | Usage::OnTrial => FeatureTransform::default(),
    };
    let Some(count) = trainer.spec.options.bins else {
        // Patches are shown on the maps and the thumbnails, where they must not contradict the masks.
        let is_led = stage.is_some_and(|stage| stage.levelling.is_some() && stage.weight >= LEADING_WEIGHT);
        let baselines = if is_led {
            levelling::all(blocks)
        } else {
            levelling::for_classes(blocks, &examples.rows, &examples.labels)
        };
        return FeatureTransform { baselines, ..allowed };
    };
    let candidates = examples.with_rows(allowed.apply(&examples.rows).into_owned());
    let scaling = if blocks.are_non_negative() { sffs::Scaling::Roots } else { sffs::Scaling::Standardised };
    let chosen = sffs::select(&candidates, count, scaling);
    let columns = chosen.into_iter().map(|column| allowed.source_column(column)).collect();
    FeatureTransform { rest: blocks.are_histograms(), ..FeatureTransform::of_columns(columns) }
}

/// The indices of `count` examples of each class that stand for all of it.
fn choose_keyframes(
    trainer: &Trainer,
    examples: &Examples,
    columns: &FeatureTransform,
    count: usize,
) -> Result<Vec<usize>> {
    let TrainingSpec { config, options, .. } = trainer.spec;
    let transform = trainer.scaled(columns.clone(), examples);
    let transformed = examples.with_rows(transform.apply(&examples.rows).into_owned());
    let distance = config.distance(options.classifier.distance);
    Ok(keyframes::select(&transformed, count, options.selection, distance, options.classifier.seed)?)
}

fn remarks_on_classes(all: &[Class], learned: &[Class]) -> Vec<Decision> {
    let unlearned = all.iter().filter(|class| learned.binary_search_by_key(&class.id, |known| known.id).is_err());
    let names: Vec<String> = unlearned.map(|class| class.name.clone()).collect();
    let mut remarks = Vec::new();
    if !names.is_empty() {
        remarks.push(Decision::NeverPredicted(names));
    }
    if learned.len() == 1 {
        remarks.push(Decision::OnlyOneClass);
    }
    remarks
}
