//! The plan of an import: which of some files are images, masks, tables or lists of classes, what they say about which
//! image, and what is skipped and why. The page and the command both follow it.
//!
//! 1. `side_files` reads tables, shapes, and lists of classes and of splits.
//! 2. `families` sorts the pictures by where they lie and how they are named, and looks at a few of each kind.
//! 3. `pairing` gives the masks their images, and `rows` and `vector_layers` do so for tables and shapes.
//! 4. `forms` chooses one form of the masks, where they come in several, and `numbering` numbers their classes.
//! 5. `folders` takes splits and classes from the images' folders.
//! 6. `lines` sums it up, and `records` puts the labels into a document.

mod families;
mod folders;
mod forms;
mod lines;
mod numbering;
mod pairing;
mod records;
mod rows;
mod side_files;
mod vector_layers;

pub use folders::{ClassFolder, FolderLevel};
pub use lines::Line;
pub use records::Labelled;
pub use side_files::may_be_read;

use super::legend::Legend;
use super::mask_source::MaskSource;
use super::names;
use crate::Result;
use crate::imaging::Header;
use crate::project::{FileId, ImageId, names_good_parts};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// A file of the import, or one that the project has already.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// With forward slashes.
    pub path: String,
    /// If it is a picture, with a header for each page. One that could not be read has no pages.
    pub picture: Option<(FileId, Vec<Header>)>,
    pub is_in_project: bool,
    /// What the person says that it is.
    pub choice: Option<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Choice {
    Image,
    /// A mask, or a table or shapes to be preferred to any other.
    Labels,
    Skip,
}

/// Gives the contents of an entry, by its place in the list.
pub trait Files: Sync {
    fn bytes(&self, entry: usize) -> Result<Vec<u8>>;

    fn text(&self, entry: usize) -> Result<String>;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// No new picture is an image.
    pub has_only_masks: bool,
    /// The names of the classes that there are already.
    pub classes: Vec<String>,
    /// The project's samples are patches, so folders are no classes.
    pub has_patches: bool,
    /// Images without a label are of no use, so even a single folder is a class.
    pub needs_labels: bool,
    pub class_folder: ClassFolder,
    /// A test or validation split is learned from like the rest.
    pub merges_splits: bool,
    /// A training split of good parts alone is one to find defects by, and not a class that lacks others.
    pub may_find_defects: bool,
}

/// What a file is taken for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    Image,
    Mask,
    Shapes,
    Table,
    Legend,
    SplitList,
    /// With the reason.
    Skipped(String),
}

/// The class of a whole image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassLabel {
    pub image: ImageId,
    pub name: String,
    pub is_by_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaskLabel {
    pub image: ImageId,
    /// Of its first file, for messages.
    pub path: String,
    pub source: MaskSource,
    /// It only tests a model, although other parts of its image may teach one.
    pub is_test: bool,
}

/// Something that was meant as a label, and cannot be one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The path of a file, a colon and the cause.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProblemKind {
    File,
    Mask,
    Row,
    /// One image under two labels. The rest of the data is sound.
    Conflict,
    /// The subfolders cannot be classes.
    Folders,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Every new entry is in one of them.
    pub lines: Vec<Line>,
    /// The new entries that are images.
    pub images: Vec<usize>,
    pub classes: Vec<ClassLabel>,
    pub masks: Vec<MaskLabel>,
    pub groups: Vec<(ImageId, String)>,
    /// The images whose labels only test a model.
    pub held_out: HashSet<ImageId>,
    /// Names the values of the masks.
    pub legend: Legend,
    /// The folders that could be classes, and the depth of those that are.
    pub folder_levels: Vec<FolderLevel>,
    pub class_depth: Option<usize>,
    /// Whether there is a test or validation split, held out or not.
    pub has_splits: bool,
    /// Only good parts are learned from, and the test split has defects.
    pub finds_defects: bool,
    /// What else was decided, in sentences.
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
}

/// One page of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Page {
    entry: usize,
    page: usize,
}

/// A plan while it is made.
struct Draft<'a> {
    entries: &'a [Entry],
    files: &'a dyn Files,
    options: &'a Options,
    /// For each entry. A picture without one is an image.
    roles: Vec<Option<Role>>,
    /// For each mask, the form that it belongs to, which has a line of its own.
    forms: Vec<usize>,
    /// The entries that a table, a list or a folder puts into a test or validation split.
    tested: HashSet<usize>,
    /// The files whose shapes are all held out.
    tested_layers: HashSet<usize>,
    plan: Plan,
}

impl Plan {
    pub fn new(entries: &[Entry], files: &dyn Files, options: &Options) -> Self {
        let roles = entries.iter().map(first_role).collect();
        let forms = vec![0; entries.len()];
        let mut draft = Draft {
            entries,
            files,
            options,
            roles,
            forms,
            tested: HashSet::new(),
            tested_layers: HashSet::new(),
            plan: Self::default(),
        };

        let mut side_files = side_files::read(&mut draft);
        let tabled = rows::claim_masks(&mut draft, &side_files.tables);
        let mut pairs = pairing::pair(&mut draft, side_files.has_marks());
        side_files.drop_masks_of_disputed_legends(&mut draft, &mut pairs);
        let mut said = rows::resolve(&mut draft, &side_files, &tabled);
        said.forms.extend(vector_layers::form(&mut draft, &side_files.layers));
        let mut folders = folders::Folders::of(&mut draft);
        let masks = forms::choose(&mut draft, &pairs, said.forms, &mut folders);
        let mut labelled = masks.iter().map(|(page, _)| page.entry).collect_vec();
        if masks.is_empty() {
            let is_chosen = side_files.tables.iter().any(|file| entries[file.entry].choice.is_some());
            let is_aside =
                !is_chosen && folders.are_several() && 2 * said.classes.len() < folders.named_images().count();
            let labels = if said.classes.is_empty() || is_aside {
                side_files.skip_label_tables(&mut draft, FEW_ROWS);
                folders.classes(&mut draft)
            } else {
                said.classes
            };
            labelled = labels.iter().map(|(page, _)| page.entry).collect();
            draft.hold_out(labels.iter().map(|(page, label)| (*page, label.name.as_str())));
            draft.add_classes(labels);
        } else {
            side_files.skip_label_tables(&mut draft, "masks label these images");
            // What else a mask holds is not known before it is read.
            let is_blank =
                |mask: &MaskLabel| matches!(&mask.source, MaskSource::Marks { marks, .. } if marks.is_empty());
            let are_sound = masks.iter().all(|(page, mask)| is_blank(mask) || draft.tested.contains(&page.entry));
            let class = |page: &Page| folders.class_of(page.entry).filter(|_| are_sound).unwrap_or("");
            draft.hold_out(masks.iter().map(|(page, _)| (*page, class(page))));
            draft.plan.masks = masks.into_iter().map(|(_, mask)| mask).collect();
        }
        side_files.report_unread(&mut draft, labelled.is_empty());
        draft.plan.images = draft.images().filter(|&entry| !entries[entry].is_in_project).collect();
        draft.note_unlabelled(&labelled);
        draft.plan.lines = lines::of(&draft);
        draft.plan
    }

    pub fn holds_out(&self) -> bool {
        !self.held_out.is_empty() || self.masks.iter().any(|mask| mask.is_test)
    }

    /// Whether it decides more than that images are images, and their subfolders or a table their classes.
    pub fn has_choice(&self) -> bool {
        let has_conflict = self.problems.iter().any(|problem| problem.kind == ProblemKind::Conflict);
        let has_other_levels = self.class_depth.is_some() && self.folder_levels.len() > 1;
        let passes_over_labels = self.lines.iter().any(|line| line.is_doubtful);
        !self.masks.is_empty() || self.has_splits || has_conflict || has_other_levels || passes_over_labels
    }
}

fn first_role(entry: &Entry) -> Option<Role> {
    match (entry.choice, &entry.picture) {
        (Some(Choice::Skip), _) => Some(Role::Skipped(CHOSEN.into())),
        (_, Some((_, pages))) if pages.is_empty() => Some(Role::Skipped("not readable".into())),
        (Some(Choice::Image), Some(_)) => Some(Role::Image),
        _ => entry.is_in_project.then_some(Role::Image),
    }
}

/// Why something is skipped that the person has said to skip.
const CHOSEN: &str = "as you chose";
const FEW_ROWS: &str = "it labels few of the images";

impl<'a> Draft<'a> {
    fn path(&self, entry: usize) -> &'a str {
        &self.entries[entry].path
    }

    fn pages(&self, entry: usize) -> &'a [Header] {
        self.entries[entry].picture.as_ref().map_or(&[], |(_, pages)| pages)
    }

    fn size(&self, Page { entry, page }: Page) -> (usize, usize) {
        self.pages(entry).get(page).map_or((0, 0), |header| (header.width, header.height))
    }

    fn id(&self, Page { entry, page }: Page) -> ImageId {
        let (file, _) = self.entries[entry].picture.as_ref().expect("only pictures have pages");
        ImageId { file: *file, page: page as u32 }
    }

    /// The one page, or with none named all of them.
    fn pages_of(&self, entry: usize, only: Option<usize>) -> Result<Vec<Page>> {
        let count = self.pages(entry).len();
        crate::ensure!(
            count == 0 || only.is_none_or(|page| page < count),
            "{} has only {count} pages",
            self.path(entry)
        );
        Ok((0..count).filter(|&page| only.is_none_or(|only| only == page)).map(|page| Page { entry, page }).collect())
    }

    /// The pictures that have not been found to be anything else, new or not.
    fn images(&self) -> impl Iterator<Item = usize> {
        let is_image = |(entry, role): (&Entry, &Option<Role>)| {
            entry.picture.is_some() && matches!(role, None | Some(Role::Image))
        };
        self.entries.iter().zip(&self.roles).positions(is_image)
    }

    /// Those, and the ones that are unreadable or skipped by choice, so that their labels are not called strays.
    fn targets(&self) -> impl Iterator<Item = usize> {
        let is_gone = |entry: &Entry| entry.picture.is_some() && matches!(first_role(entry), Some(Role::Skipped(_)));
        self.images().chain(self.entries.iter().positions(is_gone))
    }

    fn is_skipped(&self, entry: usize) -> bool {
        matches!(self.roles[entry], Some(Role::Skipped(_)))
    }

    fn skip(&mut self, entry: usize, reason: impl Into<String>) {
        self.roles[entry] = Some(Role::Skipped(reason.into()));
    }

    fn complain(&mut self, kind: ProblemKind, entry: usize, cause: impl std::fmt::Display) {
        self.plan.problems.push(Problem { kind, text: format!("{}: {cause}", self.path(entry)) });
    }

    fn has_earlier_labels(&self) -> bool {
        !self.options.classes.is_empty() && self.entries.iter().any(|own| own.is_in_project)
    }

    /// Holds out the tested ones among the labels, each with its class, if the others can teach those classes.
    fn hold_out<'b>(&mut self, labels: impl Iterator<Item = (Page, &'b str)>) {
        let (tested, taught): (Vec<_>, Vec<_>) = labels.partition(|(page, _)| self.tested.contains(&page.entry));
        let has_splits = !tested.is_empty() && (self.has_earlier_labels() || !taught.is_empty());
        self.plan.has_splits |= has_splits;
        if !has_splits || self.options.merges_splits {
            return;
        }
        let known = taught.iter().map(|(_, name)| *name).chain(self.options.classes.iter().map(String::as_str));
        let known: HashSet<String> = known.chain([""]).unique().map(crate::labels::plain_name).collect();
        let mut names = tested.iter().map(|(_, name)| *name).unique();
        self.plan.finds_defects = self.options.may_find_defects
            && taught.iter().map(|(_, name)| *name).unique().all(names_good_parts)
            && !tested.iter().map(|(_, name)| *name).unique().all(|name| name.is_empty() || names_good_parts(name));
        if self.plan.finds_defects {
            self.plan.notes.push("Only good parts are learned from, so this is set up to find defects.".into());
        } else if let Some(name) = names.find(|name| !known.contains(&crate::labels::plain_name(name))) {
            self.plan.notes.push(format!("No split is held out, as the training images lack the class \"{name}\"."));
            return;
        }
        // A file that is in both splits is learned from, and so cannot test.
        let taught: HashSet<ImageId> = taught.iter().map(|(page, _)| self.id(*page)).collect();
        self.plan.held_out = tested.iter().map(|(page, _)| self.id(*page)).filter(|id| !taught.contains(id)).collect();
    }

    /// An image that is given two classes gets neither.
    fn add_classes(&mut self, labels: Vec<(Page, ClassLabel)>) {
        let by_image = labels.into_iter().into_group_map_by(|(_, label)| label.image);
        for mut own in by_image.into_values().sorted_by_key(|own| own[0].0) {
            let (first, label) = own.remove(0);
            let plain = crate::labels::plain_name;
            let Some((second, other)) = own.iter().find(|(_, other)| plain(&other.name) != plain(&label.name)) else {
                self.plan.classes.push(label);
                continue;
            };
            let classes = format!("both \"{}\" and \"{}\", so it gets neither label", label.name, other.name);
            let cause = if first.entry == second.entry {
                format!("it is listed as {classes}")
            } else {
                format!("it is the same image as {}, and would be {classes}", self.path(second.entry))
            };
            self.complain(ProblemKind::Conflict, first.entry, cause);
        }
    }

    fn note_unlabelled(&mut self, labelled: &[usize]) {
        let labelled: HashSet<&usize> = labelled.iter().collect();
        let others = self.plan.images.iter().filter(|entry| !labelled.contains(entry)).collect_vec();
        let Some(&&first) = others.first().filter(|_| !labelled.is_empty()) else { return };
        let lack = if self.plan.masks.is_empty() { "no label" } else { "no mask" };
        let fate = if self.options.needs_labels { ", and not used" } else { "" };
        let name = names::file_name(self.path(first));
        self.plan.notes.push(format!("Images with {lack}{fate}: {}, such as {name}.", others.len()));
    }
}
