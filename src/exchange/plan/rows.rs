//! Gives the rows of tables and the outlines of shape files their images.

use super::forms::{Drawing, Form, Item, file_items};
use super::side_files::{SideFiles, TableFile};
use super::{ClassLabel, Draft, Page, ProblemKind, Role};
use crate::exchange::finder::{Finder, Found};
use crate::exchange::label_table::{Contents, Row};
use crate::exchange::mask_source::Mark;
use crate::exchange::names;
use crate::exchange::shapes::{Outlines, Shape, run_lengths};
use crate::exchange::vocabulary::{self, Split};
use crate::labels::plain_name;
use crate::{Result, ensure, error};
use itertools::Itertools;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The class of runs in a table that names none.
const ONLY_CLASS: &str = "1";

/// A file, and a page of it if one is named.
type Place = (usize, Option<usize>);
/// With the name of their class.
type NamedRuns = (String, Vec<[usize; 2]>);
/// For each table, the mask of each row.
pub type TabledMasks = Vec<Vec<Result<Place>>>;

/// What the tables and the shapes say.
#[derive(Default)]
pub struct Statements {
    pub classes: Vec<(Page, ClassLabel)>,
    pub forms: Vec<Form>,
}

/// Finds some entries by the paths that a file gives them.
struct Locator<'a> {
    by_path: HashMap<&'a str, usize>,
    /// Built only for a path that is not exact.
    finder: OnceCell<Finder>,
}

impl<'a> Locator<'a> {
    fn new(draft: &Draft<'a>, entries: impl Iterator<Item = usize>) -> Self {
        Self { by_path: entries.map(|entry| (draft.path(entry), entry)).collect(), finder: OnceCell::new() }
    }

    fn exactly(&self, file: &str, path: &str) -> Option<Place> {
        let entry = |path| self.by_path.get(names::resolved(file, path).as_str()).copied();
        let paged = || names::split_page(path).and_then(|(path, page)| Some((entry(path)?, Some(page))));
        entry(path).map(|entry| (entry, None)).or_else(paged)
    }

    /// `named` has the folders that the file's other paths name. An image in one of those is not meant by a path that has
    /// another in its place.
    fn locate(&self, draft: &Draft, file: &str, path: &str, named: &HashSet<String>) -> Result<Place> {
        if let Some(place) = self.exactly(file, path) {
            return Ok(place);
        }
        let finder = self.finder.get_or_init(|| Finder::new(self.by_path.iter().map(|(&path, &at)| (at, path))));
        let Found { mut images, page } = finder.find(path);
        let wanted = names::folders(path);
        images.retain(|&image| {
            let own = names::folders(draft.path(image));
            let splits = Split::of_folders(&own).zip(Split::of_folders(&wanted));
            let mut pairs = own.iter().rev().zip(wanted.iter().rev()).map(|(a, b)| (plain_name(a), plain_name(b)));
            let other = pairs.find(|(own, wanted)| own != wanted);
            splits.is_none_or(|(own, wanted)| own == wanted) && other.is_none_or(|(own, _)| !named.contains(&own))
        });
        // A table beside its images, or named after their split, means those.
        if images.len() > 1 {
            let split = Split::of(names::stem(file));
            let table = names::folders(file);
            let nearness = |&image: &usize| {
                let own = names::folders(draft.path(image));
                let is_in_split = split.is_some() && Split::of_folders(&own) == split;
                (is_in_split, own.iter().zip(&table).take_while(|(own, table)| own == table).count())
            };
            images = images.into_iter().max_set_by_key(nearness);
        }
        let files = images.iter().unique_by(|&&entry| draft.entries[entry].picture.as_ref().map(|own| own.0)).count();
        ensure!(files > 0, "no image has this name");
        ensure!(files == 1, "{files} images have this name; give its folder too");
        Ok((images.into_iter().min().expect("there is one"), page))
    }
}

fn named_folders<'a>(paths: impl Iterator<Item = &'a str>) -> HashSet<String> {
    paths.flat_map(names::folders).unique().map(plain_name).collect()
}

/// What a table names as an image or a mask is one, whatever it looks like.
pub fn claim_masks(draft: &mut Draft, tables: &[TableFile]) -> TabledMasks {
    let open = draft.targets().filter(|&entry| !tables.is_empty() && !draft.entries[entry].is_in_project);
    let locator = Locator::new(draft, open);
    for TableFile { entry, table, .. } in tables {
        for (image, _) in
            table.rows.iter().filter_map(|row| locator.exactly(draft.path(*entry), &row.image)).collect_vec()
        {
            if draft.entries[image].choice.is_none() {
                draft.roles[image].get_or_insert(Role::Image);
            }
        }
    }
    let mut masks = Vec::new();
    for TableFile { entry, table, .. } in tables {
        let rows = if table.contents == Contents::Masks { &table.rows[..] } else { &[] };
        let named = named_folders(rows.iter().map(|row| row.value.as_str()));
        let locate = |row: &Row| {
            let place = locator.locate(draft, draft.path(*entry), &row.value, &named);
            place.map_err(|_| error!("its mask {} is not among the files", row.value))
        };
        let places = rows.iter().map(locate).collect_vec();
        for (mask, _) in places.iter().flatten() {
            draft.roles[*mask].get_or_insert(Role::Mask);
        }
        masks.push(places);
    }
    masks
}

pub fn resolve(draft: &mut Draft, side_files: &SideFiles, masks: &TabledMasks) -> Statements {
    let mut said = Statements::default();
    if side_files.tables.is_empty() && side_files.shapes.is_empty() && side_files.tested_lists.is_empty() {
        return said;
    }
    let locator = Locator::new(draft, draft.targets());
    for (file, masks) in side_files.tables.iter().zip(masks) {
        resolve_table(draft, &locator, file, masks, &mut said);
    }
    for (entry, file) in &side_files.shapes {
        let named = named_folders(file.images.iter().map(|outlines| outlines.image.as_str()));
        let mut items = Vec::new();
        for outlines in &file.images {
            match outlined(draft, &locator, *entry, outlines, &named) {
                Ok(own) => items.extend(own),
                Err(error) => draft.complain(ProblemKind::Mask, *entry, format_args!("{}: {error}", outlines.image)),
            }
        }
        // The file of a single image is named after that.
        let split = Split::of(names::stem(draft.path(*entry)));
        if file.images.len() > 1 && split.is_some_and(Split::is_held_out) {
            draft.tested.extend(items.iter().map(|item| item.image.entry));
        }
        said.forms.push(Form::of_shapes(vec![*entry], items, file.legend.clone()));
    }

    // Pascal VOC has lists for each of its tasks.
    let is_for_masks = |(entry, _): &&(usize, _)| {
        names::folders(draft.path(*entry)).last().is_some_and(|own| vocabulary::hints_at_masks(own))
    };
    for (entry, lines) in side_files.tested_lists.iter().max_set_by_key(is_for_masks) {
        let locate = |name: &str| locator.locate(draft, draft.path(*entry), name, &HashSet::new()).ok();
        let images = lines.iter().filter_map(|line| locate(line).or_else(|| locate(line.split_whitespace().next()?)));
        let images = images.map(|(image, _)| image).collect_vec();
        draft.tested.extend(images);
    }
    said
}

fn resolve_table(
    draft: &mut Draft,
    locator: &Locator,
    file: &TableFile,
    masks: &[Result<Place>],
    said: &mut Statements,
) {
    let TableFile { entry, split, table } = file;
    let named = named_folders(table.rows.iter().map(|row| row.image.as_str()));
    let mut items = Vec::new();
    let mut runs: BTreeMap<Page, Vec<NamedRuns>> = BTreeMap::new();
    for (index, row) in table.rows.iter().enumerate() {
        let mut take = |draft: &mut Draft| {
            let (image, page) = locator.locate(draft, draft.path(*entry), &row.image, &named)?;
            if draft.is_skipped(image) {
                return Ok(());
            }
            let pages = draft.pages_of(image, page)?;
            match table.contents {
                Contents::Labels => said.classes.extend(pages.iter().map(|&page| {
                    (page, ClassLabel { image: draft.id(page), name: row.value.clone(), is_by_folder: false })
                })),
                Contents::Masks => items.extend(file_items(draft, (image, page), masks[index].clone()?)?),
                Contents::Runs => {
                    let name = if row.value.is_empty() { ONLY_CLASS } else { &row.value };
                    let own = run_lengths::parse(&row.runs)?;
                    pages.iter().for_each(|&page| runs.entry(page).or_default().push((name.into(), own.clone())));
                }
            }
            let ids = pages.iter().map(|&page| draft.id(page)).collect_vec();
            draft.plan.groups.extend(ids.into_iter().filter_map(|id| Some((id, row.group.clone()?))));
            draft.tested.extend(row.split.or(*split).is_some_and(Split::is_held_out).then_some(image));
            Ok::<_, crate::Error>(())
        };
        if let Err(error) = take(draft) {
            draft.complain(ProblemKind::Row, *entry, format_args!("line {}, {}: {error}", row.line, row.image));
        }
    }
    match table.contents {
        Contents::Labels => {}
        Contents::Masks => said.forms.push(Form::of_table(*entry, items)),
        Contents::Runs => {
            said.forms.push(Form::of_shapes(vec![*entry], run_items(draft, *entry, runs), Default::default()))
        }
    }
}

fn run_items(draft: &Draft, file: usize, all: BTreeMap<Page, Vec<NamedRuns>>) -> Vec<Item> {
    let sized = all.iter().flat_map(|(&page, own)| own.iter().map(move |(_, runs)| (&runs[..], draft.size(page))));
    let go_down = run_lengths::go_down(sized);
    let item = |(image, own): (Page, Vec<NamedRuns>)| {
        let marked = own.into_iter().filter(|(_, runs)| !runs.is_empty());
        let marks = marked.map(|(name, runs)| (name, Mark::Shape(Shape::Runs { runs, go_down }))).collect();
        Item { image, file, drawing: Drawing::Marks(marks) }
    };
    all.into_iter().map(item).collect()
}

fn outlined(
    draft: &Draft,
    locator: &Locator,
    file: usize,
    outlines: &Outlines,
    named: &HashSet<String>,
) -> Result<Vec<Item>> {
    let own_path = draft.path(file);
    // An image that was renamed with its JSON is still named in it as before.
    let stated = locator.locate(draft, own_path, &outlines.image, named);
    let (image, page) =
        stated.or_else(|error| locator.locate(draft, own_path, own_path, &HashSet::new()).map_err(|_| error))?;
    if draft.is_skipped(image) {
        return Ok(Vec::new());
    }
    let [image] = draft.pages_of(image, page)?[..] else { return Err(error!("the image has several pages")) };
    let (width, height) = draft.size(image);
    if let Some((own_width, own_height)) = outlines.size.filter(|&size| size != (width, height)) {
        return Err(error!("the shapes are for {own_width}x{own_height} pixels, but the image has {width}x{height}"));
    }
    let marks = outlines.shapes.iter().map(|(name, shape)| (name.clone(), Mark::Shape(shape.clone()))).collect();
    Ok(vec![Item { image, file, drawing: Drawing::Marks(marks) }])
}
