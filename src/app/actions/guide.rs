//! Drives the engine's [`Guide`]: gives its work to the workers, and shows its questions on a map.

use super::navigation::{close_maps_to, open_map, reveal_selection};
use super::suggestions::cotrain;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::{OpenProject, Selection};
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

/// Whether a question is open, and its map is the one in view.
pub fn is_asking(project: OpenProject) -> bool {
    let is_on_its_map = project.maps.top.get().is_some_and(|set| Some(set.id) == project.guide_set.get());
    is_on_its_map && project.guide.read().phase() == Phase::Asking
}

/// One round of questions about what the model is least sure of.
pub fn suggest(project: OpenProject) {
    project.tasks.start("Looking for what to label", async move |task| {
        let (library, labels) = project.labelled_library().await?;
        let request = project.guide.write().suggest(labels.all(), library.key);
        ask(project, task, library, request).await
    });
}

/// Turns the guided mode on.
pub fn begin(project: OpenProject) {
    project.tasks.start(PREPARING, async move |_| {
        let (_, labels) = project.labelled_library().await?;
        project.guide.write().begin(labels.all());
        prepare_round(project);
        Ok(())
    });
}

/// Hears that a selection has been labelled. If it was the question's, the next one comes.
pub fn answer(project: OpenProject, selection: &Selection, class: ClassId) {
    step(project, |guide| guide.answer(class, |sample| selection.contains(sample)));
}

pub fn skip(project: OpenProject) {
    step(project, Guide::skip);
}

pub fn stop(project: OpenProject) {
    project.guide.write().stop();
    close_maps_to(project, 0);
}

fn step(project: OpenProject, step: impl FnOnce(&mut Guide) -> Phase) {
    if is_asking(project) {
        let phase = step(&mut project.guide.write());
        enter(project, phase);
    }
}

/// Shows what the guide has come to.
fn enter(project: OpenProject, phase: Phase) {
    match phase {
        Phase::Asking => {
            if let Some(prompt) = project.guide.read().prompt() {
                project.selection.set(Selection::of(prompt.samples.iter().copied(), prompt.origin));
            }
            reveal_selection(project);
        }
        Phase::NeedsWork => {
            close_maps_to(project, 0);
            prepare_round(project);
        }
        Phase::Idle => {
            close_maps_to(project, 0);
            project.notices.tell("That was the last question of this round.");
        }
    }
}

fn prepare_round(project: OpenProject) {
    project.tasks.start(PREPARING, async move |task| {
        loop {
            let (library, labels) = project.labelled_library().await?;
            let work = project.guide.write().next_work(labels.all(), library.key);
            match work {
                Some(Work::CoTrain { unlabelled }) => cotrain(project, task, &library, &unlabelled).await?,
                Some(Work::Ask(request)) => return ask(project, task, library, request).await,
                None => return Ok(()),
            };
        }
    });
}

async fn ask(project: OpenProject, task: Task, library: Arc<Library>, request: RoundRequest) -> Result<()> {
    let (title, training_spec) = match request.kind {
        RoundKind::Overview => ("Overview", None),
        RoundKind::Uncertain => ("In doubt", Some(project.document.training_spec())),
    };
    let mut attachments = Attachments::default();
    let job = Ask {
        store: library.attach(&mut attachments),
        training_spec,
        candidates: library.index.patch_refs(&request.candidates),
        settings: project.document.settings.get().map,
        count: project.view.round_size.get(),
    };
    let asked = project.pool.reporting_to(task).run(job, attachments).await?;
    let predictions = project.predictions.finished().await;
    project.library.check_unchanged(&library)?;

    let samples = asked.members.iter().map(|&index| request.candidates[index]).collect();
    let set = SampleSet::new(title, library, samples, request.kind.origin()).with_som(asked.layout);
    project.guide_set.set(Some(set.id));
    project.view.map_kind.set(MapKind::Som);
    project.maps.close_to(0);
    open_map(project, set);

    let predicted = predictions.map(|all| all.iter().map(|prediction| prediction.class).collect());
    let phase = project.guide.write().start_round(&request, &asked.clusters, predicted);
    enter(project, phase);
    Ok(())
}
