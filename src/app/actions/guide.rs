//! Drives the engine's [`Guide`]: gives its work to the workers, and shows its questions on a map.

use super::navigation::reveal_selection;
use super::suggestions::cotrain;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::{LabelsChange, OpenProject, Selection, Tab};
use crate::stages::library::Library;
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SampleSet;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::learning::Ask;
use textonic::labels::ClassId;
use textonic::learn::guide::{Guide, Phase, RoundKind, RoundRequest, Work};

const PREPARING: &str = "Preparing the next round";

/// One round of questions about what the model is least sure of.
pub fn suggest(project: OpenProject) {
    stop(project);
    prepare(project, "Looking for what to label", async move |task| {
        let (library, labels) = project.labelled_library().await?;
        let request = project.guide.guide.write().suggest(labels.all(), library.key);
        ask(project, task, library, request).await
    });
}

/// Turns the guided mode on.
pub fn begin(project: OpenProject) {
    stop(project);
    prepare(project, PREPARING, async move |task| {
        let (_, labels) = project.labelled_library().await?;
        if is_wanted(project, task) {
            project.guide.guide.write().begin(labels.all());
        }
        next_round(project, task).await
    });
}

/// Hears that a selection has been labelled, when the labels had the key `before`. If that settles the question, the
/// next one comes.
pub fn answer(project: OpenProject, selection: &Selection, class: ClassId, before: Option<u64>) {
    let state = project.guide;
    if state.depth().is_none() {
        return;
    }
    if let (Some(from), Some(to)) = (before, project.labels.key()) {
        state.remember(LabelsChange { from, to });
    }
    let decisions = state.guide.read().decisions();
    let is_closer = state.is_looking_closer();
    let answer = if is_closer { Guide::answer_in_part } else { Guide::answer };
    answer(&mut state.guide.write(), class, |sample| selection.contains(sample));
    if !is_closer || state.guide.read().decisions() > decisions {
        go_on(project);
    }
}

pub fn skip(project: OpenProject) {
    if project.guide.depth().is_some() {
        project.guide.guide.write().skip();
        go_on(project);
    }
}

pub fn stop(project: OpenProject) {
    if project.guide.depth().is_some() {
        project.maps.close_to(0);
        project.selection.clear();
    }
    project.view.image.release();
    project.guide.preparing.set(None);
    project.guide.guide.write().stop();
}

/// Returns to the open question if the selection has strayed from it, and otherwise stops.
pub fn back_out(project: OpenProject) {
    let selected = project.selection.with(Selection::samples);
    let has_strayed = project.guide.guide.read().prompt().is_some_and(|prompt| prompt.samples != selected);
    if has_strayed { show(project) } else { stop(project) }
}

/// Shows what the guide has come to: a question on its map, or else the map of everything.
pub fn show(project: OpenProject) {
    let state = project.guide;
    project.maps.close_to(0);
    project.selection.clear();
    let phase = state.guide.read().phase();
    match phase {
        Phase::Asking => {
            if let (Some(map), Some(prompt)) = (state.map.get(), state.guide.read().prompt()) {
                project.maps.open(map);
                project.selection.set(Selection::of(prompt.samples.iter().copied(), prompt.origin));
            }
            reveal_selection(project);
        }
        Phase::NeedsWork => prepare(project, PREPARING, async move |task| next_round(project, task).await),
        Phase::Idle => {}
    }
}

fn go_on(project: OpenProject) {
    show(project);
    if project.guide.guide.read().phase() == Phase::Idle {
        project.notices.tell("That was the last question of this round.");
    }
}

fn prepare(project: OpenProject, title: &'static str, work: impl AsyncFnOnce(Task) -> Result<()> + 'static) {
    project.view.image.release();
    project.guide.preparing.set(Some(project.tasks.start(title, work)));
}

/// Whether the person has neither stopped nor undone the work that this task does.
fn is_wanted(project: OpenProject, task: Task) -> bool {
    project.guide.preparing.get() == Some(task)
}

async fn next_round(project: OpenProject, task: Task) -> Result<()> {
    loop {
        let (library, labels) = project.labelled_library().await?;
        if !is_wanted(project, task) {
            return Ok(());
        }
        let work = project.guide.guide.write().next_work(labels.all(), library.key);
        match work {
            Some(Work::CoTrain { unlabelled }) => {
                cotrain(project, task, &library, &unlabelled, || is_wanted(project, task)).await?
            }
            Some(Work::Ask(request)) => return ask(project, task, library, request).await,
            None => return Ok(()),
        };
    }
}

async fn ask(project: OpenProject, task: Task, library: Arc<Library>, request: RoundRequest) -> Result<()> {
    let (title, training_spec) = match request.kind {
        RoundKind::Overview => ("Overview", None),
        RoundKind::Uncertain => ("In doubt", Some(project.refinement.training_spec())),
    };
    let config = training_spec.as_ref().map_or_else(|| project.refinement.config(&library), |spec| spec.config.clone());
    let mut attachments = Attachments::default();
    let job = Ask {
        store: library.attach(&config, &mut attachments),
        training_spec,
        candidates: library.index.patch_refs(&request.candidates),
        settings: project.document.settings.get().map,
        count: project.view.round_size.get(),
    };
    let asked = project.pool.reporting_to(task).run(job, attachments).await?;
    let predictions = project.predictions.finished().await;
    if !is_wanted(project, task) {
        return Ok(());
    }
    project.library.check_unchanged(&library)?;

    let samples = asked.members.iter().map(|&index| request.candidates[index]).collect();
    let map = SampleSet::new(title, library, config, samples, request.kind.origin()).with_som(asked.layout);
    let predicted = predictions.map(|all| all.iter().map(|prediction| prediction.class).collect());
    project.guide.map.set(Some(Arc::new(map)));
    project.guide.guide.write().start_round(&request, &asked.clusters, predicted);
    project.view.map_kind.set(MapKind::Som);
    project.view.tab.set(Tab::Label);
    go_on(project);
    Ok(())
}
