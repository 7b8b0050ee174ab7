//! Ways to let the app do part of the labelling. Whatever they label is a suggestion until it is accepted.

use super::classes::numbered_name;
use super::painting::label_records;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SampleSet;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::classify::Method;
use textonic::jobs::learning::{LabelEasy, Propose};
use textonic::labels::{Class, ClassId, Label, MAX_MASK_CLASSES, Origin, free_class_id};
use textonic::learn::guide::unlabelled;
use textonic::learn::proposals::Proposal;
use textonic::project::{Paint, Record};
use textonic::{Result, ensure, error};

const PROPOSING: &str = "Proposing classes";

fn suggested(class: ClassId) -> Label {
    Label { class, origin: Origin::Suggested }
}

pub fn accept(project: OpenProject) {
    project.document.commit("Accept the suggestions", |document| document.settle_suggestions(true));
}

pub fn clear(project: OpenProject) {
    project.document.commit("Clear the suggestions", |document| document.settle_suggestions(false));
}

pub fn label_easy(project: OpenProject) {
    project.tasks.start("Labelling the easy ones", async move |task| {
        let (library, labels) = project.labelled_library().await?;
        let count = cotrain(project, task, &library, &unlabelled(labels.all())).await?;
        project.notices.tell(format!("Suggested labels for {}.", project.document.counted_samples(count)));
        Ok(())
    });
}

/// One round of co-training. Returns how many of the samples it labelled.
pub async fn cotrain(project: OpenProject, task: Task, library: &Library, samples: &[u32]) -> Result<usize> {
    let mut attachments = Attachments::default();
    let job = LabelEasy {
        store: library.attach(&mut attachments),
        training_spec: project.document.training_spec(),
        unlabelled: library.index.patch_refs(samples),
        count: project.view.round_size.get(),
    };
    let easy = project.pool.reporting_to(task).run(job, attachments).await?;
    // A class may have been deleted meanwhile.
    let easy = easy.into_iter().filter(|(_, class)| project.document.class(*class).is_some());
    let labelled: Vec<_> = easy.map(|(patch_ref, class)| (library.index.sample(patch_ref), suggested(class))).collect();
    project.document.commit("Label the easy ones", |document| label_records(document, library, &labelled, Paint::Over));
    Ok(labelled.len())
}

/// Clusters the samples in view into `count` new classes.
pub fn propose_classes(project: OpenProject, count: usize) {
    project.tasks.start(PROPOSING, async move |task| {
        let set = samples_in_view(project).await?;
        let mut attachments = Attachments::default();
        let job = Propose::Classes { store: set.library.attach(&mut attachments), patch_refs: set.patch_refs(), count };
        let proposal = project.pool.reporting_to(task).run(job, attachments).await?;
        let records = proposal_records(project, &set, &proposal, "Class")?;
        project.document.commit("Propose classes", |_| records);
        project.notices.tell("Rename or merge the classes with the dots beside them, and correct them on the map.");
        Ok(())
    });
}

/// Cuts the Isomap of the samples in view into `count` new classes along its first axis.
pub fn propose_grades(project: OpenProject, count: usize) {
    project.view.map_kind.set(MapKind::Isomap);
    project.tasks.start(PROPOSING, async move |task| {
        let set = samples_in_view(project).await?;
        let embedding = project.maps.finished_isomap().await.filter(|embedding| embedding.samples == set.samples);
        let points = embedding.ok_or_else(|| error!("grades need the finished Isomap"))?.isomap.points.clone();
        let job = Propose::Grades { points, count };
        let proposal = project.pool.reporting_to(task).run(job, Attachments::default()).await?;
        let mut records = proposal_records(project, &set, &proposal, "Grade")?;
        project.document.commit("Propose grades", |document| {
            records.push(document.change_settings(|settings| settings.training.classifier.classifier = Method::Som));
            records
        });
        project.notices.tell("The grades run along the map's first axis, and the classifier is now a SOM.");
        Ok(())
    });
}

async fn samples_in_view(project: OpenProject) -> Result<Arc<SampleSet>> {
    project.library.finished().await?;
    project.maps.finished_top().await.ok_or_else(|| error!("there is no map yet"))
}

/// A class for each of the proposal's clusters, called `word` and a number, and their labels.
fn proposal_records(project: OpenProject, set: &SampleSet, proposal: &Proposal, word: &str) -> Result<Vec<Record>> {
    let mut classes = project.document.classes.get();
    let mut ids = Vec::new();
    for _ in 0..=proposal.iter().flatten().copied().max().unwrap_or(0) {
        let id = free_class_id(&classes);
        classes.push(Class::new(id, numbered_name(word, 1, &classes), &classes));
        ids.push(id);
    }
    ensure!(classes.len() <= MAX_MASK_CLASSES, "there are too many classes already");
    let labelled: Vec<_> = std::iter::zip(set.samples.iter(), proposal)
        .filter_map(|(&sample, &cluster)| Some((sample, suggested(ids[usize::from(cluster?)]))))
        .collect();
    let mut records = vec![Record::Classes(classes)];
    records.extend(label_records(&project.document.content.read(), &set.library, &labelled, Paint::Over));
    Ok(records)
}
