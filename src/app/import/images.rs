//! Adds images to the document, with the labels of their folders and a recipe that suits them.

use super::sorting::Found;
use super::{Aliases, Terms};
use crate::pipeline::library::{check_limits, intake};
use crate::platform::blobs::Slice;
use crate::platform::notices;
use crate::state::{self, app};
use crate::store::{originals, projects};
use crate::widgets::counted;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::exchange::mask_classes;
use textonic::features::FeatureConfig;
use textonic::imaging::{Header, IntensityRange};
use textonic::labels::{ClassId, Layer};
use textonic::project::{Document, ImageEntry, ImageId, MAX_IMAGES, Record};
use textonic::{Result, ensure};

/// The subfolder that each name is in below the folder that all share, if there are several such subfolders.
fn class_folders<'a>(names: &[&'a str]) -> Option<Vec<&'a str>> {
    let folders: Vec<Vec<&str>> = names
        .iter()
        .map(|name| name.rsplit_once('/').map_or(Vec::new(), |(folder, _)| folder.split('/').collect()))
        .collect();
    let depth = (0..)
        .find(|&depth| folders.iter().any(|one| one.get(depth).is_none() || one.get(depth) != folders[0].get(depth)))?;
    let classes: Vec<&str> = folders.iter().map(|one| one.get(depth).copied().unwrap_or("")).collect();
    let count = classes.iter().filter(|class| !class.is_empty()).collect::<HashSet<_>>().len();
    (2..=textonic::classify::MAX_CLASSES).contains(&count).then_some(classes)
}

/// `is_whole` is the unit, where masks or a table have settled it.
pub(super) fn add_images(mut found: Vec<Found>, terms: &Terms, is_whole: Option<bool>) -> Result<Aliases> {
    let mut document = app().document.get_untracked();
    let mut aliases: Aliases = document.images.iter().map(|(&id, entry)| (entry.title(id), id)).collect();
    if found.is_empty() {
        return Ok(aliases);
    }
    found.sort_by_cached_key(|one| one.name.clone());
    let (is_first, names): (_, Vec<&str>) =
        (document.images.is_empty(), found.iter().map(|one| one.name.as_str()).collect());
    let folders = class_folders(&names).filter(|_| {
        is_whole.is_none() && terms.label.is_none() && terms.config.is_none() && (is_first || app().is_whole())
    });
    let class_ids = mask_classes::classes_for_names(
        folders.iter().flatten().copied().filter(|name| !name.is_empty()),
        &mut document.classes,
    )?;
    let mut added = HashSet::new();
    let mut repeats = Vec::new();
    let mut records = Vec::new();
    for (index, one) in found.iter().enumerate() {
        for (id, entry) in one.pages() {
            let entry = ImageEntry { group: terms.group.clone(), ..entry };
            aliases.push((entry.title(id), id));
            if let Some(known) = document.images.get(&id) {
                repeats.extend((id.page == 0).then(|| format!("{} is the same as {}", one.name, known.name)));
                continue;
            }
            let class = terms.label.or_else(|| class_ids.get(folders.as_ref()?[index]).copied());
            records.push(Record::Image(id, Some(entry.clone())));
            records.extend(class.map(|class| Record::Labels(id, Some(Arc::new(Layer::whole(&entry.header, class))))));
            document.images.insert(id, entry);
            added.insert(id);
        }
    }
    ensure!(document.images.len() <= MAX_IMAGES, "a project holds at most {MAX_IMAGES} images");
    let config = config_for(
        &document,
        &found,
        is_first.then(|| (terms.config.clone(), is_whole.or(folders.is_some().then_some(true)))),
    );
    check_limits(&document, &config)?;
    let mut packs: HashMap<u64, (Slice, Vec<_>)> = HashMap::new();
    found.iter().for_each(|one| {
        packs.entry(one.pack.key).or_insert_with(|| (one.pack.clone(), Vec::new())).1.push((one.file, one.span.clone()))
    });
    packs.into_values().for_each(|(pack, members)| originals::add(pack, members));
    projects::suggest_name(names[0].split_once('/').map_or("", |(folder, _)| folder));
    intake().fresh.write_value().extend(&added);
    records.extend([
        Record::Classes(document.classes.clone()),
        document.change_settings(|settings| settings.config = config),
    ]);
    state::commit(format!("Add {}", counted(added.len(), "image")), |_| records);
    match &repeats[..] {
        _ if terms.group.is_some() => {}
        [] => {}
        [only] => notices::tell(format!("{only}, and was not added twice.")),
        [first, ..] => notices::tell(format!(
            "{} were already there, and were not added twice. For one, {first}.",
            counted(repeats.len(), "file")
        )),
    }
    if folders.is_some() && !added.is_empty() {
        offer_to_drop_folder_labels(class_ids.into_values().collect(), added);
    }
    Ok(aliases)
}

/// `first` is there for a project's first images: the recipe or the unit, if either is given.
fn config_for(
    document: &Document,
    found: &[Found],
    first: Option<(Option<FeatureConfig>, Option<bool>)>,
) -> FeatureConfig {
    let (headers, own): (Vec<&Header>, _) = (document.headers(), &document.settings.config);
    let ranges = found.iter().filter_map(|one| one.range);
    let Some((given, is_whole)) = first else {
        // The range is widened only when new images clearly need it, as every feature must then be made again.
        let is_beyond = |new: &IntensityRange| {
            own.range.is_none_or(|old| new.union(old).white - new.union(old).black > 1.5 * (old.white - old.black))
        };
        return FeatureConfig {
            range: ranges.filter(is_beyond).chain(own.range).reduce(IntensityRange::union),
            ..own.clone()
        };
    };
    let proposed = || {
        FeatureConfig {
            features: own.features.clone(),
            ..FeatureConfig::propose(&headers, is_whole.unwrap_or_else(|| FeatureConfig::suits_whole_images(&headers)))
        }
        .with_fitting_patch(&headers)
    };
    FeatureConfig { range: ranges.reduce(IntensityRange::union), ..given.unwrap_or_else(proposed) }
}

fn offer_to_drop_folder_labels(classes: HashSet<ClassId>, images: HashSet<ImageId>) {
    notices::offer(
        format!("Each image was labelled by its subfolder: {}.", counted(classes.len(), "class")),
        "They are not classes",
        move || {
            state::commit("Remove the subfolders' labels", |document| {
                let others = document.labels.iter().filter(|(id, _)| !images.contains(id)).chain(&document.truths);
                let used: HashSet<ClassId> = others
                    .flat_map(|(_, layer)| layer.rects().map(|(_, label)| label.class))
                    .chain(document.painted.iter().flat_map(|map| map.classes.iter().flatten().copied()))
                    .collect();
                let kept = document
                    .classes
                    .iter()
                    .filter(|class| used.contains(&class.id) || !classes.contains(&class.id))
                    .cloned()
                    .collect();
                let headers: Vec<&Header> = document.headers();
                let config = FeatureConfig {
                    range: document.settings.config.range,
                    ..FeatureConfig::propose(&headers, FeatureConfig::suits_whole_images(&headers))
                };
                let settings = used.is_empty().then(|| document.change_settings(|settings| settings.config = config));
                images
                    .iter()
                    .map(|&id| Record::Labels(id, None))
                    .chain([Record::Classes(kept)])
                    .chain(settings)
                    .collect::<Vec<_>>()
            });
        },
    );
}
