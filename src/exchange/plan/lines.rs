//! A plan in a few lines, each about files of one kind.

use super::folders::shared_depth;
use super::{CHOSEN, Choice, Draft, Page, Plan, Role};
use crate::exchange::finder::SEPARATORS;
use crate::exchange::{names, vocabulary};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Images in up to this many folders get a line for each, so that one can be corrected.
const MAX_FOLDER_LINES: usize = 4;
/// This many classes are named.
pub const MAX_NAMED_CLASSES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub entries: Vec<usize>,
    /// What their paths have in common, with `*` for the rest.
    pub pattern: String,
    pub role: Role,
    pub is_held_out: bool,
    /// What the person can say that they are. The first is what they are taken for.
    pub choices: Vec<Choice>,
    /// They could be labels or images, but are not used.
    pub is_doubtful: bool,
}

pub fn of(draft: &Draft) -> Vec<Line> {
    let kind = |&entry: &usize| {
        let role = draft.roles[entry].clone().unwrap_or(Role::Image);
        let is_picture = draft.entries[entry].picture.is_some();
        let is_held_out = match role {
            Role::Image => draft.plan.held_out.contains(&draft.id(Page { entry, page: 0 })),
            _ => draft.tested_layers.contains(&entry),
        };
        let is_mere_file = matches!(role, Role::Skipped(_)) && !is_picture && !super::may_be_read(draft.path(entry));
        let extension = if is_mere_file { String::new() } else { names::extension(draft.path(entry)) };
        (role, is_held_out, !is_picture, draft.forms[entry], extension)
    };
    let new = (0..draft.entries.len()).filter(|&entry| !draft.entries[entry].is_in_project);
    let mut lines = Vec::new();
    for ((role, is_held_out, ..), entries) in new.into_group_map_by(kind).into_iter().sorted() {
        let is_chosen_skip = role == Role::Skipped(CHOSEN.into());
        let has_folder_lines = is_chosen_skip || (role == Role::Image && draft.plan.class_depth.is_none());
        for entries in if has_folder_lines { by_folder(draft, entries) } else { vec![entries] } {
            let choices = choices(draft, &role, entries[0]);
            let is_doubtful = matches!(role, Role::Skipped(_)) && choices.len() > 1;
            let pattern = pattern(entries.iter().map(|&entry| draft.path(entry)).collect());
            lines.push(Line { entries, pattern, role: role.clone(), is_held_out, choices, is_doubtful });
        }
    }
    lines
}

fn by_folder(draft: &Draft, entries: Vec<usize>) -> Vec<Vec<usize>> {
    let folders = entries.iter().map(|&entry| names::folders(draft.path(entry))).collect_vec();
    let depth = shared_depth(&folders);
    let parts = folders.iter().map(|own| own.get(depth)).zip(entries.iter().copied()).into_group_map();
    if parts.len() > MAX_FOLDER_LINES { vec![entries] } else { parts.into_values().sorted().collect() }
}

fn choices(draft: &Draft, role: &Role, entry: usize) -> Vec<Choice> {
    let is_picture = !draft.pages(entry).is_empty();
    let (own, is_open) = match role {
        Role::Image => (Choice::Image, true),
        Role::Skipped(reason) => {
            let was_labels = [CHOSEN, super::FEW_ROWS, super::forms::OTHER_FORM].contains(&reason.as_str());
            (Choice::Skip, was_labels || is_picture)
        }
        _ => (Choice::Labels, true),
    };
    let is_possible =
        |choice: &Choice| is_open && (*choice != Choice::Image || (is_picture && !draft.options.has_only_masks));
    [own]
        .into_iter()
        .chain([Choice::Image, Choice::Labels, Choice::Skip].into_iter().filter(is_possible))
        .unique()
        .collect()
}

/// The folders that all the paths begin with, and the words that they all end with.
fn pattern(paths: Vec<&str>) -> String {
    let first = paths[0];
    if paths.len() == 1 {
        return first.into();
    }
    let starts = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let start = { starts }.find(|start| paths.iter().all(|path| path.starts_with(start))).unwrap_or("");
    let name = names::file_name(first);
    let ends = name.match_indices(SEPARATORS).map(|(at, _)| &name[at..]);
    let end = { ends }.find(|end| paths.iter().all(|path| path.ends_with(end))).unwrap_or("");
    // Parallel folders, such as `train/masks` and `test/masks`.
    let inner = names::folders(&first[start.len()..]).into_iter().rev().map(|folder| format!("/{folder}/"));
    let is_shared = |inner: &String| paths.iter().all(|path| path[start.len()..].contains(inner));
    let inner = inner.filter(is_shared).min_by_key(|inner| !vocabulary::hints_at_masks(inner));
    format!("{start}{}*{end}", inner.map_or(String::new(), |inner| format!("*{inner}")))
}

impl Role {
    /// As in "12 masks".
    pub fn counted(&self, count: usize) -> String {
        let (one, many) = match self {
            Self::Image => ("image", "images"),
            Self::Mask => ("mask", "masks"),
            Self::Shapes => ("file of shapes", "files of shapes"),
            Self::Table => ("table", "tables"),
            Self::Legend => ("list of classes", "lists of classes"),
            Self::SplitList => ("list of a split", "lists of splits"),
            Self::Skipped(reason) => return format!("{count} skipped ({reason})"),
        };
        format!("{count} {}", if count == 1 { one } else { many })
    }
}

impl Line {
    /// What its files are.
    pub fn summary(&self) -> String {
        self.role.counted(self.entries.len()) + if self.is_held_out { ", held out for testing" } else { "" }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.pattern, self.summary())
    }
}

impl Plan {
    /// The classes of whole images and where they come from, as a sentence.
    pub fn class_summary(&self) -> Option<String> {
        let source = if self.classes.first()?.is_by_folder { "subfolder" } else { "table" };
        let counts = self.classes.iter().map(|label| &label.name).counts().into_iter().sorted().collect_vec();
        let mut named = counts.iter().take(MAX_NAMED_CLASSES).map(|(name, count)| format!("{name} ({count})"));
        let more = counts
            .len()
            .checked_sub(MAX_NAMED_CLASSES + 1)
            .map_or(String::new(), |more| format!(" and {} more", more + 1));
        Some(format!("Classes by {source}: {}{more}.", named.join(", ")))
    }
}
