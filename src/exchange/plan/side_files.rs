//! The files that are no pictures: tables, shapes, and lists of classes or of a split's images.

use super::pairing::Pair;
use super::{Draft, ProblemKind, Role};
use crate::exchange::label_table::{Contents, LabelTable, NO_HEADER};
use crate::exchange::legend::{self, COLOURED_LEGEND_NAME, Legend};
use crate::exchange::shapes::{self, ShapeFile, VectorLayer};
use crate::exchange::vocabulary::{self, Split};
use crate::exchange::{measurements, names, outlines, workbook};
use crate::{Result, work};
use itertools::Itertools;
use std::collections::HashSet;

const NOT_LABELS: &str = "neither images nor labels that Textonic reads";
const RESULTS: &str = "a model's results";

pub struct TableFile {
    pub entry: usize,
    /// By the name of the file or of the sheet.
    pub split: Option<Split>,
    pub table: LabelTable,
}

#[derive(Default)]
pub struct SideFiles {
    pub tables: Vec<TableFile>,
    pub shapes: Vec<(usize, ShapeFile)>,
    pub layers: Vec<(usize, VectorLayer)>,
    /// The names in each list of a test or validation split.
    pub tested_lists: Vec<(usize, Vec<String>)>,
    /// Files that may have been meant as labels, each with why it is none.
    unread: Vec<(usize, String)>,
    /// The same for lists of classes, which only masks need.
    unread_legends: Vec<(usize, String)>,
    /// Those that number the classes otherwise than an earlier one.
    disputed_legends: Vec<usize>,
}

enum Content {
    Tables(Vec<(String, LabelTable)>),
    Shapes(ShapeFile),
    Layer(VectorLayer),
    Legend(Result<Legend>),
    List(Split, Vec<String>),
    /// With the reason.
    Other(String),
}

/// Whether a plan may want the contents of a file that is no picture.
pub fn may_be_read(path: &str) -> bool {
    names::has_extension(path, &["csv", "tsv", "txt", "names", "json", outlines::EXTENSION])
        || workbook::is_workbook_name(path)
}

pub fn read(draft: &mut Draft) -> SideFiles {
    let (pictures, others): (Vec<usize>, Vec<usize>) =
        (0..draft.entries.len()).partition(|&entry| draft.entries[entry].picture.is_some());
    let others = others.into_iter().filter(|&entry| draft.roles[entry].is_none()).collect_vec();
    let mut found = SideFiles::default();
    if others.is_empty() {
        return found;
    }
    let picture_stems: HashSet<&str> = pictures.iter().map(|&entry| names::stem(draft.path(entry))).collect();
    let contents = work::map(others.len(), |index| {
        let entry = others[index];
        let path = draft.path(entry);
        // YOLO has a text file of boxes for each image.
        let is_note = names::has_extension(path, &["txt"]) && picture_stems.contains(names::stem(path));
        if names::has_extension(path, &["shp", "gpkg", "kml", "kmz"]) {
            Ok(Content::Other("shapes that Textonic does not read; save them as GeoJSON".into()))
        } else if holds_results(path) && !pictures.is_empty() && !is_chosen(draft, entry) {
            Ok(Content::Other(RESULTS.into()))
        } else if (may_be_read(path) && !is_note) || is_chosen(draft, entry) {
            content(draft, entry)
        } else {
            Ok(Content::Other(NOT_LABELS.into()))
        }
    });
    for (entry, content) in others.into_iter().zip(contents) {
        let role = content.and_then(|content| found.keep(draft, entry, content));
        draft.roles[entry] = Some(role.unwrap_or_else(|error| {
            draft.complain(ProblemKind::File, entry, error);
            Role::Skipped("not readable".into())
        }));
    }
    found
}

/// Kaggle's sets come with a sample submission, whose labels are made up.
fn holds_results(path: &str) -> bool {
    let name = names::file_name(path);
    name == "predictions.csv" || (names::is_table_name(name) && vocabulary::words(name).contains(&"submission".into()))
}

fn is_chosen(draft: &Draft, entry: usize) -> bool {
    draft.entries[entry].choice.is_some()
}

fn content(draft: &Draft, entry: usize) -> Result<Content> {
    let path = draft.path(entry);
    if workbook::is_workbook_name(path) {
        let tables = workbook::tables(&draft.files.bytes(entry)?)?;
        return Ok(if tables.is_empty() { Content::Other(NO_HEADER.into()) } else { Content::Tables(tables) });
    }
    let is_legend = legend::is_legend_name(path);
    let text = match draft.files.text(entry) {
        Err(error) if !is_legend && !is_chosen(draft, entry) => return Ok(Content::Other(error.to_string())),
        text => text?,
    };
    if measurements::is_own_table(&text) {
        return Ok(Content::Other(RESULTS.into()));
    }
    let is_json = names::has_extension(path, &["json"]);
    if names::has_extension(path, &[outlines::EXTENSION]) || (is_json && shapes::is_geojson(&text)) {
        return Ok(Content::Layer(VectorLayer::parse(&text)?));
    }
    if is_json {
        return Ok(ShapeFile::parse(&text)?.map_or(Content::Other("JSON without outlines".into()), Content::Shapes));
    }
    // A list of classes may have the header `id,class` too.
    let is_of_classes = |table: &LabelTable| {
        let name = names::file_name(path).to_lowercase();
        name.contains("classes") && table.rows.iter().all(|row| row.image.parse::<u8>().is_ok())
    };
    if let Some(table) = LabelTable::find(&text)?.filter(|table| !is_of_classes(table)) {
        return Ok(Content::Tables(vec![(String::new(), table)]));
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let names_images = text.split([',', ';', '\t', '\n', '\r', ' ']).any(crate::imaging::is_image_name);
    Ok(match Split::of(names::stem(path)) {
        Some(split) if names::has_extension(path, &["txt"]) => Content::List(split, lines.map(Into::into).collect()),
        _ if is_legend && !names_images => Content::Legend(Legend::parse(&text)),
        _ => Content::Other(NO_HEADER.into()),
    })
}

impl SideFiles {
    fn keep(&mut self, draft: &mut Draft, entry: usize, content: Content) -> Result<Role> {
        let path = draft.path(entry);
        Ok(match content {
            Content::Tables(tables) => {
                let by_name = Split::of(names::stem(path));
                let file =
                    |(sheet, table): (String, _)| TableFile { entry, split: Split::of(&sheet).or(by_name), table };
                self.tables.extend(tables.into_iter().map(file));
                Role::Table
            }
            Content::Shapes(file) => {
                self.shapes.push((entry, file));
                Role::Shapes
            }
            Content::Layer(layer) => {
                self.layers.push((entry, layer));
                Role::Shapes
            }
            Content::Legend(Ok(legend)) => {
                let is_own = legend.is_own && names::file_name(path) == COLOURED_LEGEND_NAME;
                draft
                    .plan
                    .legend
                    .join(Legend { is_own, ..legend })
                    .inspect_err(|_| self.disputed_legends.push(entry))?;
                Role::Legend
            }
            Content::Legend(Err(error)) => {
                self.unread_legends.push((entry, error.to_string()));
                Role::Skipped(NOT_LABELS.into())
            }
            Content::List(split, names) => {
                self.tested_lists.extend(split.is_held_out().then_some((entry, names)));
                Role::SplitList
            }
            Content::Other(reason) => {
                let is_loose = names::folders(path).is_empty() && !draft.options.needs_labels;
                let is_table = names::is_table_name(path) || workbook::is_workbook_name(path);
                if is_loose || is_chosen(draft, entry) || (is_table && !holds_results(path)) {
                    self.unread.push((entry, reason.clone()));
                }
                Role::Skipped(if is_table || names::has_extension(path, &["json"]) {
                    reason
                } else {
                    NOT_LABELS.into()
                })
            }
        })
    }

    /// Whether any of them says where classes are in an image.
    pub fn has_marks(&self) -> bool {
        !self.shapes.is_empty()
            || !self.layers.is_empty()
            || self.tables.iter().any(|file| file.table.contents != Contents::Labels)
    }

    /// Their values would get the names of another list.
    pub fn drop_masks_of_disputed_legends(&self, draft: &mut Draft, pairs: &mut Vec<Pair>) {
        let folders: HashSet<_> =
            self.disputed_legends.iter().map(|&entry| names::folders(draft.path(entry))).collect();
        let is_below = |path| {
            let own = names::folders(path);
            (1..=own.len()).any(|depth| folders.contains(&own[..depth]))
        };
        for pair in pairs.extract_if(.., |pair| is_below(draft.path(pair.mask))).collect_vec() {
            draft.skip(pair.mask, "their list of classes disagrees with another");
        }
    }

    pub fn skip_label_tables(&self, draft: &mut Draft, reason: &str) {
        let is_idle = |table: &LabelTable| {
            table.contents == Contents::Labels
                && table.rows.iter().all(|row| row.group.is_none() && row.split.is_none())
        };
        for file in self.tables.iter().filter(|file| is_idle(&file.table)) {
            draft.skip(file.entry, reason);
        }
    }

    /// Notes are expected in a data set. But where nothing is labelled, they were probably meant to do that.
    pub fn report_unread(&mut self, draft: &mut Draft, lacks_labels: bool) {
        let legends = self.unread_legends.drain(..).filter(|_| !draft.plan.masks.is_empty()).collect_vec();
        for (entry, reason) in self.unread.drain(..).filter(|_| lacks_labels).chain(legends) {
            draft.complain(ProblemKind::File, entry, reason);
        }
    }
}
