//! What each kind of file is taken for, and the choices about folders and splits.

use crate::import::correct;
use crate::project::{PendingImport, use_project};
use crate::widgets::{bare_choice, cells, checkbox, choice, hint, table};
use leptos::prelude::*;
use textonic::exchange::plan::{Choice, ClassFolder, FolderLevel, Line, Plan, Role};

/// No more problems are listed here. All are once the files are added.
const MAX_PROBLEMS: usize = 3;

pub fn view(pending: &PendingImport) -> AnyView {
    let plan = &pending.plan;
    let rows = plan.lines.iter().map(row).collect();
    let notes = plan.class_summary().into_iter().chain(plan.notes.clone());
    let problems: Vec<&String> = plan.problems.iter().map(|own| &own.text).chain(&pending.unread_masks).collect();
    let more =
        problems.get(MAX_PROBLEMS..).filter(|rest| !rest.is_empty()).map(|rest| format!("And {} more.", rest.len()));
    let problems = problems.into_iter().take(MAX_PROBLEMS).cloned().chain(more);
    let project = use_project();
    let is_held_out = !pending.offer.options.merges_splits;
    let hold_out = move |is_on: bool| correct(project, move |offer| offer.options.merges_splits = !is_on);
    let can_hold_out = plan.has_splits && (!is_held_out || plan.holds_out());
    view! {
        <div class="plan-files">{table("Files", cells(["Files", "What they are", "Take as"]), rows)}</div>
        {notes.map(hint).collect_view()}
        {problems.map(|text| view! { <p class="fault">{text}</p> }).collect_view()}
        <div class="fields">
            {(!plan.folder_levels.is_empty()).then(|| class_folder(plan))}
            {can_hold_out.then(|| checkbox("Hold out the test split", move || is_held_out, hold_out))}
        </div>
    }
    .into_any()
}

fn row(line: &Line) -> Vec<AnyView> {
    let project = use_project();
    let is_picture = line.choices.contains(&Choice::Image) || line.role == Role::Mask;
    let name = |choice: Choice| match choice {
        Choice::Image => (choice, "Images"),
        Choice::Labels if is_picture => (choice, "Masks"),
        Choice::Labels => (choice, "Labels"),
        Choice::Skip => (choice, "Nothing"),
    };
    let own = line.choices[0];
    let entries = line.entries.clone();
    let choose = move |choice| {
        let entries = entries.clone();
        correct(project, move |offer| entries.iter().for_each(|&entry| offer.files[entry].choice = Some(choice)));
    };
    let options = line.choices.iter().copied().map(name);
    let list = (line.choices.len() > 1)
        .then(|| bare_choice(format!("Take {} as", line.pattern), options, move || own, choose));
    let is_skipped = matches!(line.role, Role::Skipped(_));
    let summary = view! { <span class:hint=is_skipped>{line.summary()}</span> };
    vec![line.pattern.clone().into_any(), summary.into_any(), list.into_any()]
}

fn class_folder(plan: &Plan) -> AnyView {
    let project = use_project();
    let option = |FolderLevel { depth, count, examples }: &FolderLevel| {
        let more = if *count > examples.len() { ", …" } else { "" };
        (ClassFolder::Depth(*depth), format!("The folders {}{more}", examples.join(", ")))
    };
    let is_listed = plan.folder_levels.iter().any(|level| Some(level.depth) == plan.class_depth);
    let own = plan.class_depth.map_or(ClassFolder::None, ClassFolder::Depth);
    let known = plan.class_depth.filter(|_| !is_listed).map(|_| (own, "The folder of a known class".into()));
    let options = known
        .into_iter()
        .chain(plan.folder_levels.iter().map(option))
        .chain([(ClassFolder::None, "No folders".into())]);
    choice(
        "Classes are",
        options,
        move || own,
        move |own| correct(project, move |offer| offer.options.class_folder = own),
    )
}
