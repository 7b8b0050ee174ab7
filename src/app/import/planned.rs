//! Follows the plan of an import, as one edit, and says what came of it.

use super::folders::FolderLabels;
use super::images::{ImportOptions, NewImages};
use crate::platform::words::counted;
use crate::project::{OpenProject, PendingImport};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::Result;
use textonic::exchange::mask_classes::Matching;
use textonic::exchange::plan::{Plan, ProblemKind, Role};
use textonic::labels::Class;
use textonic::project::{Edit, Record, names_good_parts};

/// What the person has decided about the masks.
#[derive(Default)]
pub struct MaskUse {
    pub matching: Matching,
    /// Those that the project lacks.
    pub new_classes: Vec<Class>,
    pub is_ground_truth: bool,
}

pub fn carry_out(project: OpenProject, pending: &PendingImport, masks: &MaskUse) -> Result<()> {
    let mut plan = pending.plan.clone();
    let files = plan.images.iter().filter_map(|&entry| pending.offer.files[entry].picture.clone()).collect();
    let has_labels = !pending.masks.is_empty() || !plan.classes.is_empty();
    let is_whole = has_labels.then_some(pending.masks.is_empty()).or(project.view.wants_whole_images.get());
    let options = ImportOptions { finds_defects: plan.finds_defects, ..ImportOptions::default() };
    let mut images = NewImages::try_on(project, files, &options, is_whole)?;

    let known_classes = images.document.classes.len();
    images.document.classes.extend(masks.new_classes.iter().cloned());
    let layers = pending.masks.iter().map(|(index, mask)| (&pending.plan.masks[*index], mask.resolve(&masks.matching)));
    let layers = layers.collect_vec();
    if masks.is_ground_truth {
        plan.held_out.extend(layers.iter().map(|(mask, _)| mask.image));
    }
    if images.are_first {
        images.suit_to(layers.iter().map(|(_, layer)| layer));
    }
    let labelled = plan.label(&images.document, layers)?;
    let classes = labelled.records.iter().find(|record| matches!(record, Record::Classes(_)));
    images.document.apply(&Edit::new("", classes.cloned()));
    let new_classes = images.document.classes[known_classes..].to_vec();
    let chose_unit = images.are_first;
    let title = match plan.images[..] {
        [] if pending.masks.is_empty() => Some("Import a table"),
        [] => Some("Import masks"),
        _ => None,
    };
    if has_labels || !plan.images.is_empty() || !plan.groups.is_empty() {
        images.commit(project, title, labelled.records);
    }

    report(project, pending, labelled.conflicts);
    let is_all_good = plan
        .classes
        .iter()
        .filter(|label| !plan.held_out.contains(&label.image))
        .all(|label| names_good_parts(&label.name));
    let is_plain = labelled.by_folder.is_empty() || (is_all_good && project.document.finds_defects());
    if !is_plain {
        FolderLabels { labels: labelled.by_folder, new_classes, chose_unit }.offer_to_drop(project);
    }
    Ok(())
}

fn report(project: OpenProject, pending: &PendingImport, conflicts: Vec<String>) {
    let plan = &pending.plan;
    let notices = project.notices;
    let texts = |kind| plan.problems.iter().filter(move |own| own.kind == kind).map(|own| own.text.clone());
    notices.warn_of("file", "could not be read", texts(ProblemKind::File).collect());
    notices.warn_of(
        "mask",
        "could not be used",
        texts(ProblemKind::Mask).chain(pending.unread_masks.clone()).collect(),
    );
    notices.warn_of("row", "of the table could not be used", texts(ProblemKind::Row).collect());
    notices.warn_of("image", "had labels in conflict", texts(ProblemKind::Conflict).chain(conflicts).collect());
    for cause in texts(ProblemKind::Folders) {
        notices.refuse(format!("The images were not labelled by their subfolders: {cause}."));
    }
    let news = news(plan);
    if !news.is_empty() {
        notices.tell(news.join(" "));
    }
}

/// What the person has not seen in a dialog.
fn news(plan: &Plan) -> Vec<String> {
    let by_table = plan.classes.iter().filter(|label| !label.is_by_folder).count();
    let mut news =
        Vec::from_iter((by_table > 0).then(|| format!("Labelled {} from the table.", counted(by_table, "image"))));
    let is_reported = |pattern: &str| plan.problems.iter().any(|problem| problem.text.starts_with(pattern));
    let was_shown = plan.has_choice() && !(plan.images.is_empty() && plan.classes.is_empty() && plan.masks.is_empty());
    let skipped = plan.lines.iter().filter(|line| matches!(line.role, Role::Skipped(_)) && !is_reported(&line.pattern));
    news.extend(skipped.filter(|_| !was_shown).map(|line| format!("{line}.")));
    news
}
