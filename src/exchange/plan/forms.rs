//! A data set may have its masks in several forms, such as ids, colours and polygons. One is chosen for each image.

use super::families::Content;
use super::folders::{ClassFolder, Folders};
use super::lines::MAX_NAMED_CLASSES;
use super::numbering;
use super::pairing::Pair;
use super::{Choice, Draft, MaskLabel, Page, ProblemKind};
use crate::exchange::finder::{Likeness, SEPARATORS};
use crate::exchange::legend::Legend;
use crate::exchange::mask_classes::BACKGROUND;
use crate::exchange::mask_source::{Mark, MaskPage, MaskSource};
use crate::exchange::names;
use crate::exchange::vocabulary::{self, Split};
use crate::text::lower;
use crate::{Result, ensure};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

pub const OTHER_FORM: &str = "another form of the same labels";
const ONLY_WHERE: &str = "the folders give the classes, and these only show where";
/// The folder of an export that has a subfolder for each class.
const PER_CLASS: &str = "per-class";

pub enum Drawing {
    Whole(MaskSource),
    /// Each with the name of its class. Without a name it is white in a black mask.
    Marks(Vec<(String, Mark)>),
    /// The same, but the rest of the image is unlabelled. Another item may have the image's other split.
    Samples {
        marks: Vec<(String, Mark)>,
        is_test: bool,
    },
}

impl Drawing {
    pub fn marks(&self) -> &[(String, Mark)] {
        match self {
            Self::Whole(_) => &[],
            Self::Marks(marks) | Self::Samples { marks, .. } => marks,
        }
    }
}

/// The mask of one image.
pub struct Item {
    pub image: Page,
    /// The entry to name in messages.
    pub file: usize,
    pub drawing: Drawing,
}

/// From the most to the least trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Table,
    InMasksFolder,
    Ids,
    Colours,
    PerClass,
    Shapes,
    Lesser,
}

pub struct Form {
    kind: Kind,
    /// The table or the shapes that it comes from.
    side_files: Vec<usize>,
    pub items: Vec<Item>,
    /// The numbers that its classes would like.
    pub legend: Legend,
    /// If each of its masks is black and white, the images whose masks are not known to be blank.
    marked: Option<HashSet<usize>>,
}

impl Form {
    pub fn of_table(table: usize, items: Vec<Item>) -> Self {
        Self { kind: Kind::Table, side_files: vec![table], items, legend: Legend::default(), marked: None }
    }

    pub fn of_shapes(files: Vec<usize>, items: Vec<Item>, legend: Legend) -> Self {
        Self { kind: Kind::Shapes, side_files: files, items, legend, marked: None }
    }

    fn files(&self) -> Vec<usize> {
        let of_item = |item: &Item| match &item.drawing {
            Drawing::Whole(source) => source.entries(),
            drawing => drawing.marks().iter().filter_map(|(_, mark)| mark.entry()).collect(),
        };
        self.items.iter().flat_map(of_item).chain(self.side_files.iter().copied()).unique().collect()
    }
}

/// The pages of an image that a mask file labels. Each is given as an entry, and a page if one is named.
pub fn file_items(
    draft: &Draft,
    (image, only): (usize, Option<usize>),
    (mask, page): (usize, Option<usize>),
) -> Result<Vec<Item>> {
    if draft.is_skipped(image) || draft.is_skipped(mask) {
        return Ok(Vec::new());
    }
    let pages = draft.pages(mask).len();
    let is_stack = page.is_none() && pages > 1 && pages == draft.pages(image).len();
    let targets = draft.pages_of(image, only)?;
    draft.pages_of(mask, page)?;
    ensure!(
        is_stack || targets.len() == 1,
        "its image has {} pages; give a stack of as many masks, or name a page, as in stack.tif.page2.png",
        targets.len()
    );
    let item = |image: Page| {
        let own = MaskPage { entry: mask, page: if is_stack { image.page } else { page.unwrap_or(0) } };
        let (width, height) = draft.size(image);
        let (own_width, own_height) = draft.size(Page { entry: mask, page: own.page });
        ensure!(
            (own_width, own_height) == (width, height),
            "the mask is {own_width}x{own_height}, but its image is {width}x{height}"
        );
        let has_planes = pages > 1 && page.is_none() && !is_stack;
        let source = if has_planes { MaskSource::Planes(mask) } else { MaskSource::File(own) };
        Ok(Item { image, file: mask, drawing: Drawing::Whole(source) })
    };
    targets.into_iter().map(item).collect()
}

/// What a mask's path has that its image's has not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Signature {
    folders: Vec<String>,
    /// Of its file name, those that say "mask".
    words: Vec<String>,
    /// What may be the name of its class: its other words, or else its last folder.
    name: String,
}

impl Signature {
    fn of(draft: &Draft, pair: &Pair) -> Self {
        let mask = draft.path(pair.mask);
        let image = draft.path(pair.image);
        let mut folders = names::folders(mask);
        if let Some(at) = folders.iter().position(|&folder| folder == PER_CLASS).filter(|at| at + 1 < folders.len()) {
            return Self { folders: vec![PER_CLASS.into()], words: Vec::new(), name: folders[at + 1].into() };
        }
        let image_folders = names::folders(image).into_iter().map(names::output_key).collect_vec();
        folders.retain(|folder| !image_folders.contains(&names::output_key(folder)) && !is_only_a_split(folder));
        let image_name = names::file_name(image);
        let spellings = lower(&format!("{image_name} {}", names::safe_part(image_name)));
        let known = spellings.split(SEPARATORS).collect_vec();
        let is_own = |word: &&str| {
            let is_number = pair.likeness > Likeness::Core && word.contains(|letter: char| letter.is_ascii_digit());
            let is_page = pair.page.is_some() && word.starts_with("page");
            word.starts_with(char::is_alphabetic) && !is_number && !is_page && !known.contains(&lower(word).as_str())
        };
        let own = names::stem(mask).split(SEPARATORS).filter(is_own).map(String::from);
        let (words, others): (Vec<_>, Vec<_>) = own.partition(|word| vocabulary::hints_at_masks(word));
        let folder = || folders.pop_if(|last| !vocabulary::hints_at_masks(last)).unwrap_or("").to_owned();
        let name = Some(others.join(" ")).filter(|name| !name.is_empty()).unwrap_or_else(folder);
        Self { folders: folders.into_iter().map(String::from).collect(), words, name }
    }

    fn text(&self) -> String {
        self.folders.iter().chain(&self.words).chain([&self.name]).join("/")
    }
}

fn is_only_a_split(folder: &str) -> bool {
    Split::of(folder).is_some() && !vocabulary::hints_at_masks(folder)
}

/// Masks of one signature are a form. So are those that differ only in its name, if each shows one class.
fn forms_of_files(draft: &mut Draft, pairs: &[Pair]) -> Vec<Form> {
    let mut by_place: BTreeMap<Signature, BTreeMap<String, Vec<&Pair>>> = BTreeMap::new();
    for pair in pairs {
        let mut signature = Signature::of(draft, pair);
        let name = std::mem::take(&mut signature.name);
        by_place.entry(signature).or_default().entry(name).or_default().push(pair);
    }
    let mut forms = Vec::new();
    for (place, by_name) in by_place {
        let most = |pairs: &[&Pair]| pairs.iter().map(|pair| pair.content).max().unwrap_or(Content::Blank);
        let may_be_a_class =
            |(name, pairs): &(String, Vec<&Pair>)| !name.is_empty() && most(pairs) <= Content::ZeroAndOne;
        let (classes, mut others): (Vec<_>, Vec<_>) = by_name.into_iter().partition(may_be_a_class);
        let all = classes.iter().flat_map(|(_, pairs)| pairs.iter().copied()).collect_vec();
        let is_under_masks = place.folders.iter().any(|own| own == PER_CLASS || vocabulary::hints_at_masks(own));
        let overlap = !all.iter().map(|pair| (pair.image, pair.page)).all_unique();
        let are_white = most(&all) <= Content::TwoTones;
        if (classes.len() > 1 && overlap) || (!all.is_empty() && are_white && (is_under_masks || classes.len() > 1)) {
            let named = classes.iter().flat_map(|(name, pairs)| pairs.iter().map(move |&pair| (name.as_str(), pair)));
            let items = joined(draft, named);
            let names = classes.iter().map(|(name, _)| name).take(MAX_NAMED_CLASSES).join(", ");
            draft.plan.notes.extend(
                (!draft.plan.legend.is_own)
                    .then(|| format!("Each of these has masks of its own, and is a class: {names}.")),
            );
            forms.push(Form {
                kind: Kind::PerClass,
                side_files: Vec::new(),
                items,
                legend: Legend::default(),
                marked: None,
            });
        } else {
            others.extend(classes);
        }
        for (name, pairs) in others {
            let content = most(&pairs);
            forms.push(form_of_files(draft, &Signature { name, ..place.clone() }, &pairs, content));
        }
    }
    forms
}

fn form_of_files(draft: &mut Draft, signature: &Signature, pairs: &[&Pair], content: Content) -> Form {
    let kind = match &signature.folders[..] {
        _ if vocabulary::hints_at_lesser_masks(&signature.text()) => Kind::Lesser,
        _ if names::without_extension(draft.path(pairs[0].mask)).ends_with(vocabulary::ILASTIK_STROKES) => Kind::Lesser,
        folders if folders.iter().any(|folder| folder.eq_ignore_ascii_case("masks")) => Kind::InMasksFolder,
        _ if content >= Content::Colours => Kind::Colours,
        _ => Kind::Ids,
    };
    let is_binary = content <= Content::ZeroAndOne;
    // Several for one image are its objects, one by one.
    let items = if is_binary && !pairs.iter().map(|pair| (pair.image, pair.page)).all_unique() {
        joined(draft, pairs.iter().map(|&pair| ("", pair)))
    } else {
        pairs.iter().flat_map(|pair| pair_items(draft, pair)).collect()
    };
    let marked = pairs.iter().filter(|pair| pair.content != Content::Blank).map(|pair| pair.image).collect();
    Form { kind, side_files: Vec::new(), items, legend: Legend::default(), marked: is_binary.then_some(marked) }
}

fn pair_items(draft: &mut Draft, pair: &Pair) -> Vec<Item> {
    let items = file_items(draft, (pair.image, pair.page), (pair.mask, None)).unwrap_or_else(|error| {
        draft.complain(ProblemKind::Mask, pair.mask, error);
        Vec::new()
    });
    if items.is_empty() {
        draft.skip(pair.mask, "masks that fit no image");
    }
    items
}

/// One item for each image, with a mark for each of its named files.
fn joined<'a>(draft: &mut Draft, named: impl Iterator<Item = (&'a str, &'a Pair)>) -> Vec<Item> {
    let mut by_image: BTreeMap<Page, (usize, Vec<(String, Mark)>)> = BTreeMap::new();
    for (name, pair) in named {
        for item in pair_items(draft, pair) {
            by_image.entry(item.image).or_insert((item.file, Vec::new())).1.extend(marks_of(item, name));
        }
    }
    by_image.into_iter().map(|(image, (file, marks))| Item { image, file, drawing: Drawing::Marks(marks) }).collect()
}

/// The item as marks of the one class.
fn marks_of(item: Item, name: &str) -> Vec<(String, Mark)> {
    match item.drawing {
        Drawing::Whole(MaskSource::File(file)) => vec![(name.into(), Mark::File(file))],
        Drawing::Whole(_) => vec![(name.into(), Mark::File(MaskPage { entry: item.file, page: 0 }))],
        Drawing::Marks(marks) | Drawing::Samples { marks, .. } => {
            marks.into_iter().map(|(_, mark)| (name.into(), mark)).collect()
        }
    }
}

/// The masks to import. The files of other forms are skipped.
pub fn choose(
    draft: &mut Draft,
    pairs: &[Pair],
    mut forms: Vec<Form>,
    folders: &mut Folders,
) -> Vec<(Page, MaskLabel)> {
    forms.extend(forms_of_files(draft, pairs));
    let is_chosen =
        |draft: &Draft, form: &Form| form.files().iter().any(|&at| draft.entries[at].choice == Some(Choice::Labels));
    forms.sort_by_cached_key(|form| (!is_chosen(draft, form), form.kind, Reverse(form.items.len())));
    let mut taken = HashSet::new();
    let mut used = HashSet::new();
    let mut chosen: Vec<Form> = Vec::new();
    for (number, form) in (1..).zip(forms) {
        let is_new = form.items.iter().all(|item| !taken.contains(&item.image));
        for entry in form.files().into_iter().filter(|entry| !used.contains(entry)) {
            // A file of shapes for each image is still one kind of file.
            draft.forms[entry] = if form.side_files.is_empty() { number } else { 0 };
            if !is_new {
                draft.skip(entry, OTHER_FORM);
            }
        }
        if is_new {
            form.files().into_iter().for_each(|entry| draft.unskip(entry));
            taken.extend(form.items.iter().map(|item| item.image));
            used.extend(form.files());
            chosen.push(form);
        }
    }

    let mut ground = BACKGROUND;
    let may_descend = draft.options.class_folder == ClassFolder::Auto;
    if let Some(sound) = folders.search(may_descend, |folders| sound_class(&chosen, folders)) {
        if !draft.options.has_patches && !chosen.iter().any(|form| is_chosen(draft, form)) {
            used.into_iter().for_each(|entry| draft.skip(entry, ONLY_WHERE));
            return Vec::new();
        }
        ground = sound;
        name_flaws(draft, &mut chosen, folders, sound);
    }
    numbering::labels(draft, chosen, ground)
}

impl Draft<'_> {
    /// A mask that two forms have is used if either is.
    fn unskip(&mut self, entry: usize) {
        if self.entries[entry].picture.is_some() && self.is_skipped(entry) {
            self.roles[entry] = Some(super::Role::Mask);
        }
    }
}

/// In a set for inspection, each kind of flaw has a folder and white masks, and the sound parts have no marks at all.
fn sound_class<'a>(forms: &[Form], folders: &Folders<'a>) -> Option<&'a str> {
    let marked = forms.iter().map(|form| form.marked.as_ref().filter(|_| form.kind != Kind::InMasksFolder));
    let marked: Vec<&HashSet<usize>> = marked.collect::<Option<_>>()?;
    let flaws: HashSet<&str> = marked.into_iter().flatten().filter_map(|&image| folders.class_of(image)).collect();
    let others = folders.named_images().map(|(_, class)| class).filter(|class| !flaws.contains(class)).counts();
    let (sound, count) = others.into_iter().exactly_one().ok()?;
    (!flaws.is_empty() && count > 1).then_some(sound)
}

/// White stands for the class of the image's folder, and a sound image without a mask is sound all over.
fn name_flaws(draft: &Draft, forms: &mut [Form], folders: &Folders, sound: &str) {
    let mut drawn = HashSet::new();
    for form in forms.iter_mut() {
        for item in std::mem::take(&mut form.items) {
            let Item { image, file, .. } = item;
            let marks = marks_of(item, folders.class_of(image.entry).unwrap_or(""));
            drawn.insert(image.entry);
            form.items.push(Item { image, file, drawing: Drawing::Marks(marks) });
        }
    }
    for (entry, _) in folders.named_images().filter(|(entry, class)| *class == sound && !drawn.contains(entry)) {
        let blank = |page| Item { image: Page { entry, page }, file: entry, drawing: Drawing::Marks(Vec::new()) };
        forms[0].items.extend((0..draft.pages(entry).len()).map(blank));
    }
}
