//! Plans the import of a data set, says what the plan is, and follows it.

use crate::args::{ImportArgs, Unlabelled};
use crate::inputs;
use crate::listing::Listing;
use crate::output::{complain, or_complain, say};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use std::collections::{BTreeMap, HashSet};
use textonic::exchange::mask_classes;
use textonic::exchange::mask_set::MaskSet;
use textonic::exchange::mask_source::{MASKS_AT_ONCE, MaskSource, PendingMask};
use textonic::exchange::plan::{Choice, ClassFolder, Entry, Files, MaskLabel, Options, Plan, ProblemKind};
use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::imaging::mask::MaskValue;
use textonic::labels::{Class, IGNORED, IGNORED_NAME, Layer, find_class};
use textonic::project::{Document, Edit, FileId, ImageEntry, ImageId};
use wildmatch::WildMatch;

/// No more of a plan's lines are printed.
const MAX_LINES: usize = 12;

/// Of the data that a model was trained on, for the data that tests it.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub classes: &'a [Class],
    pub unlabelled: Option<&'a [MaskValue]>,
}

pub struct Imported {
    /// With the labelled images alone.
    pub document: Document,
    /// The place of each of its files in the listing.
    pub entries: BTreeMap<FileId, usize>,
    pub unlabelled: Option<Vec<MaskValue>>,
}

pub fn run(listing: &Listing, args: &ImportArgs, known: Option<Known>) -> Result<Imported> {
    let (mut entries, ranges): (Vec<Entry>, Vec<_>) = listing.entries().into_iter().unzip();
    choose(&mut entries, args, known.is_some())?;
    let mut document = Document { classes: known.map_or(&[][..], |known| known.classes).into(), ..Document::default() };
    let options = Options {
        classes: document.classes.iter().map(|class| class.name.clone()).collect(),
        has_patches: known.is_some_and(|known| known.unlabelled.is_some()),
        needs_labels: !args.finds_defects,
        may_find_defects: args.finds_defects,
        class_folder: args.class_folder.map_or(ClassFolder::Auto, |number| ClassFolder::Depth(number.get() - 1)),
        merges_splits: args.merge_splits || known.is_some(),
        ..Options::default()
    };
    let mut plan = Plan::new(&entries, listing, &options);
    print(&plan)?;
    leave_out_ignored(&mut plan, &document.classes);

    let (masks, unlabelled) = read_masks(listing, &plan, args.unlabelled, known, &mut document.classes)?;
    let by_class = plan.classes.iter().map(|label| label.image);
    let labelled: HashSet<ImageId> = by_class.chain(masks.iter().map(|(mask, _)| mask.image)).collect();
    ensure!(
        !labelled.is_empty() || args.finds_defects,
        "no image has a label; expected a subfolder of images for each class, masks named like their images, or a table"
    );
    let mut files = BTreeMap::new();
    for &entry in &plan.images {
        let (file, headers) = entries[entry].picture.as_ref().expect("an image is a picture");
        let ids = (0..).map(|page| ImageId { file: *file, page }).zip(headers);
        for (id, header) in ids.filter(|(id, _)| labelled.contains(id) || args.finds_defects) {
            let pages = headers.len() as u32;
            let own =
                || ImageEntry { name: listing.name(entry), pages, header: header.clone(), ..ImageEntry::default() };
            document.images.entry(id).or_insert_with(own);
            files.entry(*file).or_insert(entry);
        }
    }
    let range = files.values().filter_map(|&entry| ranges[entry]).reduce(IntensityRange::union);
    let headers = document.headers();
    let config = if args.finds_defects {
        FeatureConfig::propose_for_parts(&headers).with_network(true)
    } else {
        FeatureConfig::propose(&headers, masks.is_empty()).for_labels(&headers, masks.iter().map(|(_, layer)| layer))
    };
    document.settings.config = FeatureConfig { range, ..config };
    let labelled = plan.label(&document, masks)?;
    labelled.conflicts.iter().for_each(say);
    document.apply(&Edit::new("", labelled.records));
    Ok(Imported { document, entries: files, unlabelled })
}

/// A pattern may be meant for the training data alone, so in test data it need not match.
fn choose(entries: &mut [Entry], args: &ImportArgs, is_test: bool) -> Result<()> {
    for (patterns, choice) in [(&args.images, Choice::Image), (&args.masks, Choice::Labels), (&args.skip, Choice::Skip)]
    {
        for pattern in patterns {
            let own = pattern.trim_start_matches("./").trim_end_matches('/');
            let file_or_folder =
                [WildMatch::new_case_insensitive(own), WildMatch::new_case_insensitive(&format!("{own}/*"))];
            let matching = entries.iter_mut().filter(|entry| file_or_folder.iter().any(|own| own.matches(&entry.path)));
            let count = matching.map(|entry| entry.choice = Some(choice)).count();
            ensure!(count > 0 || is_test, "no path below it is like \"{pattern}\"");
        }
    }
    Ok(())
}

fn print(plan: &Plan) -> Result<()> {
    if let Some(problem) = plan.problems.iter().find(|problem| problem.kind == ProblemKind::Folders) {
        bail!("{}", problem.text);
    }
    plan.lines.iter().take(MAX_LINES).for_each(say);
    if let Some(rest) = plan.lines.get(MAX_LINES..).filter(|rest| !rest.is_empty()) {
        let counts =
            rest.iter().into_grouping_map_by(|line| &line.role).fold(0, |sum, _, line| sum + line.entries.len());
        say(format_args!("And: {}", counts.into_iter().sorted().map(|(role, count)| role.counted(count)).join("; ")));
    }
    plan.class_summary().iter().chain(&plan.notes).for_each(say);
    for problem in &plan.problems {
        if problem.kind == ProblemKind::Conflict { say(&problem.text) } else { complain(&problem.text) }
    }
    if plan.has_choice() {
        say("If that is not how the data is meant, see --images, --masks, --skip and --merge-splits in --help.");
    }
    Ok(())
}

fn leave_out_ignored(plan: &mut Plan, classes: &[Class]) {
    let names = plan.classes.iter().map(|label| label.name.clone()).unique();
    let marks = names.filter(|name| find_class(classes, name) == Some(IGNORED)).collect_vec();
    let ignored = plan.classes.extract_if(.., |label| marks.contains(&label.name)).count();
    if ignored > 0 {
        say(format_args!("{ignored} images are labelled \"{IGNORED_NAME}\", which is no class, and are not used."));
    }
}

type Layers<'a> = Vec<(&'a MaskLabel, Layer)>;

/// The plan's masks, and the values in them that are no class. It says where a value is not the class of that number.
fn read_masks<'a>(
    listing: &Listing,
    plan: &'a Plan,
    given: Option<Unlabelled>,
    known: Option<Known>,
    classes: &mut Vec<Class>,
) -> Result<(Layers<'a>, Option<Vec<MaskValue>>)> {
    let batches = plan.masks.chunks(MASKS_AT_ONCE.min(plan.masks.len().div_ceil(rayon::current_num_threads())).max(1));
    let read = |batch: &&[MaskLabel]| MaskSource::read_all(batch.iter().map(|own| &own.source), |at| listing.bytes(at));
    let batches = batches.collect_vec();
    let all = plan.masks.iter().zip(inputs::stream("Reading masks", &batches, read).flatten());
    let mut masks: Vec<(&MaskLabel, PendingMask)> =
        all.filter_map(|(label, mask)| Some((label, or_complain(mask.with_context(|| label.path.clone()))?))).collect();
    if masks.is_empty() {
        return Ok((Vec::new(), None));
    }
    let named = masks.iter_mut().map(|(label, mask)| (label.path.as_str(), mask));
    let set = MaskSet::settle(named.collect(), plan.legend.clone())?;
    let unlabelled = match (given, known.and_then(|known| known.unlabelled)) {
        (Some(Unlabelled(None)), _) => Vec::new(),
        (Some(Unlabelled(Some(id))), _) => vec![MaskValue::Id(id), MaskValue::Transparent],
        (None, Some(taught)) => set.unlabelled_as_in(taught, classes),
        (None, None) => {
            set.guess.iter().for_each(|guess| say(format_args!("{guess} To change that, give --unlabelled.")));
            set.unlabelled.clone()
        }
    };
    let matching = mask_classes::match_values(&set, &unlabelled, classes)?;
    for (&value, &id) in itertools::sorted(&matching) {
        if id == IGNORED {
            say(format_args!("Mask value {value} is named \"{IGNORED_NAME}\", which is no class, and is not used."));
        } else if value != MaskValue::Id(id) {
            say(format_args!("Mask value {value} is class {id}."));
        }
    }
    Ok((masks.iter().map(|(label, mask)| (*label, mask.resolve(&matching))).collect(), Some(unlabelled)))
}
