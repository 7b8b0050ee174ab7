//! Gives the shapes of GeoJSON files their images: by the file's name, or by where the images lie on the map.

use super::forms::{Drawing, Form, Item};
use super::{Draft, Page, ProblemKind};
use crate::exchange::finder::{Finder, Likeness};
use crate::exchange::legend::Legend;
use crate::exchange::mask_source::Mark;
use crate::exchange::names;
use crate::exchange::shapes::VectorLayer;
use crate::exchange::vocabulary::{self, Split};
use crate::imaging::Header;
use crate::{Result, ensure, error};
use itertools::Itertools;
use std::collections::BTreeMap;

/// The marks of each image and split, with the first file that has any.
type Marked = BTreeMap<(Page, bool), (usize, Vec<(String, Mark)>)>;

/// All the files are one form, as each may have other classes, or another split, of the same image.
pub fn form(draft: &mut Draft, layers: &[(usize, VectorLayer)]) -> Option<Form> {
    if layers.is_empty() {
        return None;
    }
    let finder = Finder::new(draft.targets().map(|entry| (entry, draft.path(entry))));
    let mut marked = Marked::new();
    let mut tested = Vec::new();
    for &(file, ref layer) in layers {
        match place(draft, &finder, file, layer, &mut marked) {
            Ok(is_all_tested) => tested.extend(is_all_tested.then_some(file)),
            Err(error) => draft.complain(ProblemKind::Mask, file, error),
        }
    }
    let has_tested = marked.keys().any(|&(_, is_test)| is_test);
    let has_taught = draft.has_earlier_labels() || marked.keys().any(|&(_, is_test)| !is_test);
    draft.plan.has_splits = has_tested && has_taught;
    let holds_out = draft.plan.has_splits && !draft.options.merges_splits;
    draft.tested_layers.extend(tested.into_iter().filter(|_| holds_out));
    let mut items: Vec<Item> = Vec::new();
    for ((image, is_test), (file, marks)) in marked {
        match items.last_mut().filter(|last| last.image == image && !holds_out) {
            Some(Item { drawing: Drawing::Samples { marks: earlier, .. }, .. }) => earlier.extend(marks),
            _ => items.push(Item { image, file, drawing: Drawing::Samples { marks, is_test: is_test && holds_out } }),
        }
    }
    let values = layers.iter().flat_map(|(_, layer)| &layer.legend.values).unique_by(|own| &own.name).cloned();
    let legend = Legend { values: values.collect(), ..Legend::default() };
    Some(Form::of_shapes(layers.iter().map(|&(file, _)| file).collect(), items, legend))
}

/// Says whether all its shapes are for testing.
fn place(draft: &Draft, finder: &Finder, file: usize, layer: &VectorLayer, marked: &mut Marked) -> Result<bool> {
    let path = draft.path(file);
    let images = images_for(draft, finder, path)?;
    let mut refusal = error!("none of its shapes lies on an image");
    let mut has_landed = images.is_empty();
    let mut is_all_tested = !images.is_empty();
    for image in images {
        let split = split_of(path, draft.path(image.entry));
        match marks_on(&draft.pages(image.entry)[image.page], layer, path, split) {
            Ok(marks) => {
                for (is_test, name, mark) in marks {
                    has_landed = true;
                    is_all_tested &= is_test;
                    marked.entry((image, is_test)).or_insert((file, Vec::new())).1.push((name, mark));
                }
            }
            Err(error) => refusal = error,
        }
    }
    if has_landed { Ok(is_all_tested) } else { Err(refusal) }
}

/// By its name or its folder. A word that its image's name has too, as in `bend_test_3`, says nothing.
fn split_of(path: &str, image: &str) -> Option<Split> {
    let known = vocabulary::words(names::stem(image));
    let own = vocabulary::words(names::stem(path)).into_iter().filter(|word| !known.contains(word));
    let by_word = || own.rev().find_map(|word| Split::of(&word));
    Split::of(names::stem(path)).or_else(by_word).or_else(|| Split::of_folders(&names::folders(path)))
}

/// None if its image is skipped.
fn images_for(draft: &Draft, finder: &Finder, path: &str) -> Result<Vec<Page>> {
    let found = finder.find_for_mask(path, Likeness::Name);
    let is_mapped = |&entry: &usize| draft.pages(entry).iter().any(|header| header.georeference.is_some());
    let all = || draft.images().unique_by(|&entry| draft.id(Page { entry, page: 0 }));
    let entries = match found.images[..] {
        [entry] => vec![entry],
        _ if all().any(|entry| is_mapped(&entry)) => all().filter(is_mapped).collect(),
        [] => vec![all().exactly_one().map_err(|_| error!("no image has its name; call it as its image is called"))?],
        ref several => return Err(error!("{} images have its name; put it beside its own", several.len())),
    };
    let mut pages = Vec::new();
    for entry in entries.into_iter().filter(|&entry| !draft.is_skipped(entry)) {
        let own = draft.pages_of(entry, found.page)?;
        ensure!(own.len() == 1, "its image has {} pages; name one, as in stack.tif.page2.geojson", own.len());
        pages.extend(own);
    }
    Ok(pages)
}

/// Each with whether it is for testing, and with the name of its class.
fn marks_on(
    image: &Header,
    layer: &VectorLayer,
    path: &str,
    split: Option<Split>,
) -> Result<Vec<(bool, String, Mark)>> {
    let affine = layer.placing(image)?;
    // A file without classes is one class, such as `water_test.geojson`.
    let words = names::stem(path).split(['_', ' ']).filter(|word| Split::of(word).is_none()).join(" ");
    let mut marks = Vec::new();
    for feature in layer.features.iter().filter(|feature| feature.touches(affine, image)) {
        let name = feature.class.as_ref().unwrap_or(&words);
        ensure!(!name.is_empty(), "its shapes name no class; give each a property \"class\"");
        let is_test = feature.split.or(split).is_some_and(Split::is_held_out);
        marks.extend(feature.shapes(affine).into_iter().map(|shape| (is_test, name.clone(), Mark::Shape(shape))));
    }
    Ok(marks)
}
