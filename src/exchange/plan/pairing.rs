//! Tells masks from images by their content, and gives each mask the image of its name and size.

use super::families::{Content, Family};
use super::{Choice, Draft, Page, ProblemKind, Role};
use crate::exchange::finder::{Finder, Found, Likeness};
use crate::exchange::legend::{COLOURED_LEGEND_NAME, LEGEND_NAME};
use crate::exchange::{names, vocabulary};
use crate::work;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use strum::VariantArray;

const VIEW: &str = "made from other pictures, to be looked at";
const NO_IMAGE: &str = "no image has this mask's name";

/// A mask with its image.
pub struct Pair {
    pub mask: usize,
    pub image: usize,
    /// Of the image, if the mask's name has one.
    pub page: Option<usize>,
    pub likeness: Likeness,
    /// That of the mask's family.
    pub content: Content,
}

/// A family that may be one of masks.
struct Suspect {
    family: Family,
    content: Content,
    /// Its folder or its names say so.
    is_hinted: bool,
    /// It is one whether or not its images are found.
    is_certain: bool,
}

/// `has_marks` says that tables or shapes have masks too.
pub fn pair(draft: &mut Draft, has_marks: bool) -> Vec<Pair> {
    let families = Family::all(draft);
    let is_chosen = |family: &Family| draft.entries[family.members[0]].choice.is_some();
    let has_project = draft.entries.iter().any(|entry| entry.is_in_project);
    let is_plain = families.len() <= 1 && !families.iter().any(is_chosen) && !draft.plan.legend.is_own;
    if families.is_empty() || (is_plain && !has_project && !draft.options.has_only_masks) {
        return Vec::new();
    }
    let surroundings = Surroundings::of(draft, &families, has_project);
    let verdicts = work::map(families.len(), |index| surroundings.judge(draft, &families[index], index));
    let mut suspects = Vec::new();
    let mut views = Vec::new();
    for (family, verdict) in families.into_iter().zip(verdicts) {
        match verdict {
            Verdict::Images => {}
            Verdict::View => views.extend(family.members),
            Verdict::Suspect { content, is_hinted, is_certain } => {
                suspects.push(Suspect { family, content, is_hinted, is_certain })
            }
        }
    }
    if has_marks || draft.plan.legend.is_own || draft.options.has_only_masks || !suspects.is_empty() {
        views.into_iter().for_each(|entry| draft.skip(entry, VIEW));
    }

    let mut pairs = Vec::new();
    let mut rest = match_images(draft, suspects, &mut pairs, false);
    // The images may be flat themselves. They are those that nothing calls masks.
    rest.retain(|suspect| suspect.is_hinted || suspect.is_certain);
    match_images(draft, rest, &mut pairs, true);
    pairs
}

enum Verdict {
    Images,
    View,
    Suspect { content: Content, is_hinted: bool, is_certain: bool },
}

/// What a family is judged among.
struct Surroundings<'a> {
    finder: Finder,
    family_of: HashMap<usize, usize>,
    /// How many folders all the new pictures share. Their names tell none from another.
    shared_depth: usize,
    has_images_folder: bool,
    /// The folders that Textonic's own masks were exported to.
    exports: HashSet<Vec<&'a str>>,
    /// Whether there is any picture outside of those.
    has_other_pictures: bool,
}

impl<'a> Surroundings<'a> {
    fn of(draft: &Draft<'a>, families: &[Family], has_project: bool) -> Self {
        let members =
            families.iter().enumerate().flat_map(|(index, own)| own.members.iter().map(move |&at| (at, index)));
        let folders = families.iter().map(|family| names::folders(draft.path(family.members[0]))).collect_vec();
        let holding = |name: &str| {
            let paths = draft.entries.iter().map(|entry| entry.path.as_str());
            paths.filter(|path| names::file_name(path) == name).map(names::folders).collect::<HashSet<_>>()
        };
        let mut exports = if draft.plan.legend.is_own { holding(COLOURED_LEGEND_NAME) } else { HashSet::new() };
        exports = &exports & &holding(LEGEND_NAME);
        let mut surroundings = Self {
            finder: Finder::new(draft.targets().map(|entry| (entry, draft.path(entry)))),
            family_of: members.collect(),
            shared_depth: if has_project { 0 } else { super::folders::shared_depth(&folders) },
            has_images_folder: draft.targets().any(|entry| names::is_in_folder(draft.path(entry), "images")),
            exports,
            has_other_pictures: false,
        };
        surroundings.has_other_pictures = has_project || folders.iter().any(|own| surroundings.product(own).is_none());
        surroundings
    }

    /// Which of an export's folders these are in.
    fn product(&self, folders: &[&'a str]) -> Option<&'a str> {
        let depth = (0..folders.len()).find(|&depth| self.exports.contains(&folders[..depth]))?;
        Some(folders[depth]).filter(|name| ["masks", "ids", "per-class", "overlays", "patches"].contains(name))
    }

    fn judge(&self, draft: &Draft<'a>, family: &Family, index: usize) -> Verdict {
        let first = family.members[0];
        let folders = names::folders(draft.path(first));
        let own_words = folders[self.shared_depth..].join("/") + "/" + &family.affixes;
        let certain = || Verdict::Suspect { content: family.content(draft), is_hinted: true, is_certain: true };
        let is_hinted = vocabulary::hints_at_masks(&own_words);
        let has_twin = family.samples().any(|entry| {
            let size = |entry| draft.size(Page { entry, page: 0 });
            let is_twin = |other| self.family_of.get(&other) != Some(&index) && size(other) == size(entry);
            self.finder.has_namesake(draft.path(entry), is_twin)
        });
        let is_in_masks = folders[self.shared_depth..].iter().any(|folder| folder.eq_ignore_ascii_case("masks"));
        match self.product(&folders) {
            _ if draft.entries[first].choice == Some(Choice::Labels) => certain(),
            // By themselves, patches are a data set of class folders.
            Some("patches") if !self.has_other_pictures && !draft.options.has_only_masks => Verdict::Images,
            Some("overlays" | "patches") => Verdict::View,
            Some(_) => certain(),
            None if has_twin && vocabulary::hints_at_views(&own_words) => Verdict::View,
            None if draft.options.has_only_masks || (is_in_masks && self.has_images_folder) => certain(),
            None if !has_twin && !is_hinted => Verdict::Images,
            None => match family.content(draft) {
                Content::Photograph => Verdict::Images,
                content => Verdict::Suspect { content, is_hinted, is_certain: false },
            },
        }
    }
}

/// Pairs the families that prove to be masks with the images that are no suspects, and returns the others. At the
/// `last` try, one that is certain or hinted at is masks even without its images.
fn match_images(draft: &mut Draft, suspects: Vec<Suspect>, pairs: &mut Vec<Pair>, is_last: bool) -> Vec<Suspect> {
    if suspects.is_empty() {
        return suspects;
    }
    let suspected: HashSet<usize> = suspects.iter().flat_map(|own| own.family.members.iter().copied()).collect();
    let targets = draft.targets().filter(|entry| !suspected.contains(entry)).collect_vec();
    let finder = Finder::new(targets.iter().map(|&entry| (entry, draft.path(entry))));
    let (likeness, all_found) = find_all(draft, &finder, &suspects);

    let fitting = |suspect: &Suspect, found: &[Found]| {
        let fits = |&(&mask, found): &(&usize, &Found)| match found.images[..] {
            [entry] => {
                let own = draft.size(Page { entry: mask, page: 0 });
                suspect.is_hinted || own == draft.size(Page { entry, page: found.page.unwrap_or(0) })
            }
            _ => false,
        };
        suspect.family.members.iter().zip(found).filter(fits).count()
    };
    let is_paired = |(suspect, found): (&Suspect, &Vec<Found>)| {
        let needed = if suspect.is_hinted { 1 } else { found.len().div_ceil(2) };
        fitting(suspect, found) >= needed
    };
    let are_paired = suspects.iter().zip(&all_found).map(is_paired).collect_vec();
    // Blank pictures are masks only beside others that are.
    let has_marked =
        suspects.iter().zip(&are_paired).any(|(own, &is_paired)| is_paired && own.content != Content::Blank);

    let mut rest = Vec::new();
    for (suspect, found, is_paired) in itertools::izip!(suspects, all_found, are_paired) {
        let is_sure = has_marked || suspect.is_hinted || suspect.content != Content::Blank;
        let is_stray = is_last && (suspect.is_certain || !targets.is_empty());
        let are_masks = is_stray || (is_paired && is_sure);
        if !are_masks {
            rest.push(suspect);
            continue;
        }
        for (&mask, Found { images, page }) in suspect.family.members.iter().zip(found) {
            draft.roles[mask] = Some(Role::Mask);
            match images[..] {
                [image] => pairs.push(Pair { mask, image, page, likeness, content: suspect.content }),
                [] => refuse(draft, mask, NO_IMAGE),
                _ => refuse(draft, mask, "several images have this mask's name; add the image's extension to it"),
            }
        }
    }
    rest
}

fn refuse(draft: &mut Draft, mask: usize, cause: &str) {
    draft.complain(ProblemKind::Mask, mask, cause);
    draft.skip(mask, "masks without an image");
}

/// The images of each suspect's members. A looser likeness is taken only if it gives more images a mask, so that a mask
/// whose image is missing does not go to another.
fn find_all(draft: &Draft, finder: &Finder, suspects: &[Suspect]) -> (Likeness, Vec<Vec<Found>>) {
    let mut best = (Likeness::Name, Vec::new());
    let mut most = None;
    for &likeness in Likeness::VARIANTS {
        let find = |suspect: &Suspect, mask: usize| {
            // A folder in common is too little, unless something says "mask".
            let least = if suspect.is_hinted { likeness } else { likeness.min(Likeness::Number) };
            let mut found = finder.find_for_mask(draft.path(mask), least);
            let size = |entry| draft.size(Page { entry, page: 0 });
            if found.images.len() > 1 && least < Likeness::Folder {
                found.images = found
                    .images
                    .iter()
                    .copied()
                    .filter(|&own| size(own) == size(mask))
                    .exactly_one()
                    .map_or(found.images.clone(), |own| vec![own]);
            }
            found
        };
        let of_suspect = |suspect: &Suspect| suspect.family.members.iter().map(|&mask| find(suspect, mask)).collect();
        let all: Vec<Vec<Found>> = work::map(suspects.len(), |index| of_suspect(&suspects[index]));
        let is_complete = all.iter().flatten().all(|found| !found.images.is_empty());
        let images = all.iter().flatten().filter(|found| found.images.len() == 1).unique_by(|found| found.images[0]);
        let count = images.count();
        // Names that mostly match as they are follow one rule, and the rest have lost their images.
        let is_settled = is_complete || 2 * count >= all.iter().map(Vec::len).max().unwrap_or(0);
        if Some(count) > most {
            most = Some(count);
            best = (likeness, all);
        }
        if is_settled {
            break;
        }
    }
    best
}
