//! Questions from active learning, one node at a time, and the guided mode that alternates them with co-training.

use crate::draw::chart::{Chart, Series};
use crate::pipeline::maps::{self, Level};
use crate::pipeline::models::Predictions;
use crate::pipeline::{labels, library};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{notices, pool, shared};
use crate::state::{MapKind, Selection, app};
use crate::widgets::{self, button};
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::learning::{Ask, Asked};
use textonic::labels::{ClassId, Origin};
use textonic::learn::active::Step;

#[derive(Clone)]
struct Round {
    level: u64,
    nodes: Vec<usize>,
    done: usize,
    /// What the model said before the round, and on how many of the answers that was right.
    before: Option<Arc<Predictions>>,
    agreed: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
struct Guide {
    round: RwSignal<Option<Round>>,
    /// The guided mode's next round, while it is on.
    next: RwSignal<Option<usize>>,
    /// Samples that were skipped, and are not asked about again, with the library that numbers them.
    skipped: StoredValue<(u64, HashSet<u32>)>,
    decisions: StoredValue<usize>,
    /// After each round: decisions so far, the share that the model knew, and the share of samples that changed.
    curve: RwSignal<Vec<(usize, f32, Option<f32>)>>,
    earlier: StoredValue<Option<Arc<Predictions>>>,
}

shared!(fn guide() -> Guide);

pub fn forget_all() {
    guide().round.set(None);
    guide().next.set(None);
    guide().curve.write().clear();
    guide().decisions.set_value(0);
    guide().earlier.set_value(None);
}

pub fn is_asking() -> bool {
    guide()
        .round
        .read()
        .as_ref()
        .is_some_and(|round| app().levels.read().last().is_some_and(|level| level.id == round.level))
}

pub fn suggest() {
    guide().next.set(None);
    activity::start("Looking for what to label", async |task| ask(task, false).await);
}

pub fn begin() {
    let labelled: HashSet<ClassId> = app()
        .labels
        .read_untracked()
        .iter()
        .flatten()
        .map(|label| label.class)
        .filter(|&class| class != textonic::labels::IGNORED)
        .collect();
    guide().next.set(Some(usize::from(labelled.len() >= 2)));
    go_on();
}

fn go_on() {
    activity::start("Preparing the next round", async |task| {
        while let Some(round) = guide().next.get_untracked() {
            guide().next.set(Some(round + 1));
            match Step::of_round(round) {
                Step::CoTrain => {
                    super::helpers::label_easy(task).await?;
                }
                step => return ask(task, step == Step::Overview).await,
            }
        }
        Ok(())
    });
}

async fn ask(task: Task, is_overview: bool) -> Result<()> {
    let library = library::ready()?;
    let mut attachments = Attachments::default();
    guide().skipped.update_value(|skipped| {
        *skipped = if skipped.0 == library.key { std::mem::take(skipped) } else { (library.key, HashSet::new()) }
    });
    let mut candidates = labels::samples_where(|label| {
        label.is_none_or(|label| label.origin < if is_overview { Origin::Cluster } else { Origin::Answer })
    });
    guide().skipped.with_value(|(_, skipped)| candidates.retain(|sample| !skipped.contains(sample)));
    let training_spec = (!is_overview).then(|| app().document.read_untracked().training_spec());
    let job = Ask {
        store: library.store(&mut attachments),
        training_spec,
        candidates: library.sample_index.patch_refs(&candidates),
        settings: app().settings.read_untracked().map,
        count: super::map_panel::map_panel().round_size.get_untracked(),
    };
    let (Asked { members, layout, nodes, .. }, _) = pool::run(job, attachments, Some(task)).await?;
    activity::settled(&["model", "predictions"]).await;
    textonic::ensure!(library::ready()?.key == library.key, "the images changed meanwhile");
    let (title, origin) = if is_overview { ("Overview", Origin::Cluster) } else { ("In doubt", Origin::Answer) };
    let level = Level {
        som: Some((0, Arc::new(layout))),
        is_fixed: true,
        ..Level::new(title, members.into_iter().map(|index| candidates[index]).collect(), origin)
    };
    guide().round.set(Some(Round {
        level: level.id,
        nodes,
        done: 0,
        before: app().predictions.get_untracked(),
        agreed: Vec::new(),
    }));
    app().map_kind.set(MapKind::Som);
    app().levels.write().truncate(1);
    maps::open(level);
    pose();
    Ok(())
}

fn asked_samples() -> Option<(Vec<u32>, Origin)> {
    let (round, level) =
        guide().round.get_untracked().zip(untrack(maps::top)).filter(|(round, level)| round.level == level.id)?;
    let members = &level.som?.1.members[*round.nodes.get(round.done)?];
    Some((members.iter().map(|&index| level.samples[index as usize]).collect(), level.origin))
}

/// Selects the node that is asked about, or ends the round if none is left.
fn pose() {
    let Some((samples, origin)) = asked_samples() else {
        finish();
        return if guide().next.get_untracked().is_some() {
            go_on()
        } else {
            notices::tell("That was the last question of this round.")
        };
    };
    app().selection.set(Selection::of(samples, origin));
    crate::actions::reveal_selection();
}

fn finish() {
    let Some(Round { before, agreed, .. }) = guide().round.write().take() else { return };
    let earlier = std::mem::replace(&mut *guide().earlier.write_value(), before.clone());
    let changed = earlier
        .zip(before)
        .filter(|(a, b)| a.len() == b.len())
        .map(|(a, b)| a.iter().zip(b.iter()).filter(|(a, b)| a.class != b.class).count() as f32 / a.len() as f32);
    if !agreed.is_empty() {
        guide().curve.write().push((
            guide().decisions.get_value(),
            agreed.iter().filter(|&&agreed| agreed).count() as f32 / agreed.len() as f32,
            changed,
        ));
    }
    maps::close_to(1);
}

fn advance() {
    *guide().decisions.write_value() += 1;
    guide().round.write().iter_mut().for_each(|round| round.done += 1);
    pose();
}

/// Called when a selection has been labelled. If it was the question's, the next one comes.
pub fn answered(selection: &Selection, class: ClassId) {
    let Some((samples, _)) = asked_samples() else { return };
    if !samples.iter().any(|&sample| selection.has(sample)) {
        return pose();
    }
    if let Some(round) = guide().round.write().as_mut() {
        let said = round
            .before
            .as_ref()
            .and_then(|before| textonic::math::majority(samples.iter().map(|&sample| before[sample as usize].class)));
        round.agreed.extend(said.map(|said| said == class));
    }
    advance();
}

pub fn skip() {
    if let Some((samples, _)) = asked_samples() {
        guide().skipped.write_value().1.extend(samples);
        advance();
    }
}

pub fn prompt() -> AnyView {
    let progress =
        || guide().round.read().as_ref().map(|round| format!("Question {} of {}. ", round.done + 1, round.nodes.len()));
    let stop = || {
        guide().next.set(None);
        finish();
    };
    view! {
        <p class="question">
            <strong>{progress}</strong>
            "What do most of these show? Press its number, or name a new class."
        </p>
        {button("Skip", skip)}
        {button("Stop", stop)}
    }
    .into_any()
}

/// The learning curve: when the model already knows the answers and little changes any more, it is time to stop.
pub fn curve() -> AnyView {
    let plot = |points: Vec<(usize, f32, Option<f32>)>| {
        let Some(&(last, ..)) = points.last() else { return ().into_any() };
        let known = Series::own(
            0,
            "Answers the model already knew",
            points.iter().map(|&(count, known, _)| [count as f32, known]),
        );
        let changed = Series::own(
            1,
            "Change in the result",
            points.iter().filter_map(|&(count, _, changed)| Some([count as f32, changed?])),
        );
        let chart = Chart {
            x_title: "questions",
            x_marks: [0, last / 2, last].map(|count| (count as f32, count.to_string())).into(),
            y_most: 1.0,
            series: vec![known, changed],
        };
        let words = match points[points.len() - 1].2 {
            Some(changed) if changed < 0.03 => "The result has almost stopped changing. This is a good time to stop.",
            _ => "Go on until the change is near zero.",
        };
        view! {
            <details class="disclosure curve" open>
                <summary>"Learning curve"</summary>
                {chart.view(None, None)}
                {widgets::hint(words)}
            </details>
        }
        .into_any()
    };
    widgets::switch(|| guide().curve.get(), plot)
}
