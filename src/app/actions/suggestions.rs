//! Suggested labels: co-training makes them, and the person accepts or clears them.

use super::painting::label_records;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use leptos::prelude::*;
use textonic::Result;
use textonic::jobs::learning::LabelEasy;
use textonic::labels::{Label, Origin};
use textonic::learn::guide::unlabelled;
use textonic::project::{Document, Paint};

pub fn accept(project: OpenProject) {
    project.document.commit("Accept the suggestions", Document::accept_suggestions);
}

pub fn clear(project: OpenProject) {
    project.document.commit("Clear the suggestions", Document::clear_suggestions);
}

pub fn label_easy(project: OpenProject) {
    project.tasks.start("Labelling the easy ones", async move |task| {
        let (library, labels) = project.labelled_library().await?;
        let count = cotrain(project, task, &library, &unlabelled(labels.all()), || true).await?;
        project.notices.tell(format!("Suggested labels for {}.", project.document.counted_samples(count)));
        Ok(())
    });
}

/// One round of co-training, whose result is kept if it is still wanted. Returns how many of the samples it labelled.
pub async fn cotrain(
    project: OpenProject,
    task: Task,
    library: &Library,
    samples: &[u32],
    is_wanted: impl Fn() -> bool,
) -> Result<usize> {
    let training_spec = project.refinement.training_spec();
    let mut attachments = Attachments::default();
    let job = LabelEasy {
        store: library.attach(&training_spec.config, &mut attachments),
        training_spec,
        unlabelled: library.index.patch_refs(samples),
        count: project.view.round_size.get(),
    };
    let easy = project.pool.reporting_to(task).run(job, attachments).await?;
    if !is_wanted() {
        return Ok(0);
    }
    // A class may have been deleted meanwhile.
    let easy = easy.into_iter().filter(|(_, class)| project.document.class(*class).is_some());
    let suggested = |(patch_ref, class)| (library.index.sample(patch_ref), Label { class, origin: Origin::Suggested });
    let labelled: Vec<_> = easy.map(suggested).collect();
    project.document.commit("Label the easy ones", |document| label_records(document, library, &labelled, Paint::Over));
    Ok(labelled.len())
}
