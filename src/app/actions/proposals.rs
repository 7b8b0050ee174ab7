//! Classes and ordered grades for a person who has none yet. Their labels are suggestions until they are accepted.

use super::classes::numbered_name;
use super::painting::label_records;
use crate::draw::pen::ramp;
use crate::platform::blobs::Attachments;
use crate::project::OpenProject;
use crate::stages::labels::accepted_class;
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SampleSet;
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::learning::{GradeProbe, Propose};
use textonic::labels::{Class, ClassId, IGNORED, Label, MAX_MASK_CLASSES, Origin, free_class_id};
use textonic::learn::proposals::{self, Proposal};
use textonic::project::{Edit, Paint, Record};
use textonic::{Result, ensure, error};

const PROPOSING: &str = "Proposing classes";
const GRADE: &str = "Grade";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Classes,
    Grades,
}

/// The samples in view that have no label of the person's.
struct Open {
    set: Arc<SampleSet>,
    /// Indices into the set's samples.
    members: Vec<usize>,
}

impl Open {
    async fn of(project: OpenProject) -> Result<Self> {
        project.library.finished().await?;
        let set = project.maps.finished_top().await.ok_or_else(|| error!("there is no map yet"))?;
        let labels = project.labels.finished().await?;
        let members = set.samples.iter().positions(|&sample| accepted_class(labels.of(sample)).is_none()).collect_vec();
        ensure!(!members.is_empty(), "everything on this map has a label already, so there is nothing to propose");
        Ok(Self { set, members })
    }

    fn samples(&self) -> Vec<u32> {
        self.members.iter().map(|&index| self.set.samples[index]).collect()
    }
}

/// Clusters the unlabelled samples in view into `count` new classes.
pub fn classes(project: OpenProject, count: usize) {
    project.tasks.start(PROPOSING, async move |task| {
        let open = Open::of(project).await?;
        let library = &open.set.library;
        let mut attachments = Attachments::default();
        let patch_refs = library.index.patch_refs(&open.samples());
        let store = open.set.attach(&mut attachments);
        let job = Propose::Classes { store, patch_refs, count };
        let proposal = project.pool.reporting_to(task).run(job, attachments).await?;
        commit(project, &open, &proposal, Kind::Classes)?;
        project.notices.tell("Rename or merge the classes with the dots beside them, and correct them on the map.");
        Ok(())
    });
}

/// Cuts them into `count` new classes along the first axis of their Isomap.
pub fn grades(project: OpenProject, count: usize) {
    project.view.map_kind.set(MapKind::Isomap);
    project.tasks.start(PROPOSING, async move |task| {
        let open = Open::of(project).await?;
        let embedding = project.maps.finished_isomap().await.filter(|embedding| embedding.samples == open.set.samples);
        let embedding = embedding.ok_or_else(|| error!("grades need the finished Isomap"))?;
        let points = open.members.iter().map(|&index| embedding.isomap.points[index]).collect_vec();
        let samples = open.samples();
        let mut attachments = Attachments::default();
        let mut probes = Vec::new();
        for point in proposals::probes(&points) {
            let crop = open.set.library.crop(samples[point]);
            let original = project.document.attach_original(crop.image, &mut attachments)?;
            probes.push(GradeProbe { point, original, area: crop.rect });
        }
        let job = Propose::Grades { points, count, probes };
        let proposal = project.pool.reporting_to(task).run(job, attachments).await?;
        commit(project, &open, &proposal, Kind::Grades)?;
        let text = "The grades run along the map's first axis, from coarse to fine.";
        project.notices.offer(text, "Reverse them", move || reverse_grades(project));
        Ok(())
    });
}

/// A class for each of the proposal's clusters, and their labels, in place of earlier suggestions on its map.
fn commit(project: OpenProject, open: &Open, proposal: &Proposal, kind: Kind) -> Result<()> {
    project.library.check_unchanged(&open.set.library)?;
    let (title, word) = if kind == Kind::Grades { ("Propose grades", GRADE) } else { ("Propose classes", "Class") };
    let mut document = project.document.content.get();
    let clearing = if project.maps.depth() == 0 {
        document.clear_suggestions()
    } else {
        let in_view = open.samples().into_iter().map(|sample| (sample, Label::direct(IGNORED))).collect_vec();
        document.with_emptied_classes(label_records(&document, &open.set.library, &in_view, Paint::Erase))
    };
    let clearing = Edit::new(title, clearing);
    document.apply(&clearing);

    let mut classes = document.classes.clone();
    let mut ids = Vec::new();
    let last = proposal.iter().flatten().copied().max().unwrap_or(0);
    for cluster in 0..=last {
        let mut class = Class::new(free_class_id(&classes), numbered_name(word, 1, &classes), &classes);
        if kind == Kind::Grades {
            class.colour = ramp(f32::from(cluster) / f32::from(last.max(1)));
        }
        ids.push(class.id);
        classes.push(class);
    }
    ensure!(classes.len() <= MAX_MASK_CLASSES, "there are too many classes already");
    let suggested = |(sample, cluster): (u32, &Option<u16>)| {
        Some((sample, Label { class: ids[usize::from((*cluster)?)], origin: Origin::Suggested }))
    };
    let labelled = open.samples().into_iter().zip(proposal).filter_map(suggested).collect_vec();
    let mut records = clearing.records;
    records.push(Record::Classes(classes));
    records.extend(label_records(&document, &open.set.library, &labelled, Paint::Over));
    project.document.commit(title, |_| records);
    Ok(())
}

/// The classes that are called "Grade" and a number, in the order of those numbers.
pub fn grade_ids(classes: &[Class]) -> Vec<ClassId> {
    let numbered = |class: &Class| Some((class.name.strip_prefix(GRADE)?.trim().parse::<u32>().ok()?, class.id));
    classes.iter().filter_map(numbered).sorted().map(|(_, id)| id).collect()
}

/// The first grade gets the samples of the last, and so on.
pub fn reverse_grades(project: OpenProject) {
    project.document.commit("Reverse the grades", |document| {
        let ids = grade_ids(&document.classes);
        document
            .reassign(|class| Some(ids.iter().position(|&id| id == class).map_or(class, |at| ids[ids.len() - 1 - at])))
    });
}
