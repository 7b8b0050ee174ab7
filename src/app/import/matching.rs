//! The step that matches the values of masks to classes, before they are imported.

use crate::platform::shared;
use crate::state::{self, app};
use crate::widgets::{self, counted};
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::legend::Legend;
use textonic::exchange::mask_classes::{self, Matching, PendingMask, Values};
use textonic::imaging::mask::{MaskValue, UNLABELLED};
use textonic::labels::{Class, ClassId, MAX_MASK_CLASSES, free_class_id};
use textonic::learn::confusion::percent;
use textonic::project::{ImageId, Paint, Record};

/// A mask's file name, and its image.
type Named = (String, ImageId, PendingMask);

#[derive(Clone, Default)]
pub struct Waiting {
    masks: Vec<Named>,
    legend: Legend,
    values: Values,
}

shared!(pub fn waiting() -> RwSignal<Option<Arc<Waiting>>>);

/// Opens the dialog. Masks that come while it is open join those in it.
pub fn offer(masks: Vec<Named>, legend: Legend) -> Result<()> {
    let mut all = waiting().get_untracked().map(Arc::unwrap_or_clone).unwrap_or_default();
    all.masks.extend(masks);
    all.legend.extend(legend);
    let named = all.masks.iter_mut().map(|(name, _, mask)| (name.as_str(), mask));
    all.values = mask_classes::settle_values(named.collect(), &all.legend)?;
    waiting().set((!all.masks.is_empty()).then(|| Arc::new(all)));
    Ok(())
}

pub fn dialog() -> AnyView {
    let steps = || {
        let is_truth = RwSignal::new(false);
        let inputs = || (waiting().read().as_ref().map(|all| all.masks.len()), app().classes.get());
        widgets::switch(inputs, move |_| {
            waiting().get().map_or_else(widgets::nothing, |all| matching_step(all, is_truth))
        })
    };
    widgets::when(|| waiting().read().is_some(), steps)
}

fn matching_step(pending: Arc<Waiting>, is_truth: RwSignal<bool>) -> AnyView {
    let close = || waiting().set(None);
    let values = &pending.values;
    let known = app().classes.get();
    let mut classes = app().classes.get();
    let is_ambiguous = mask_classes::is_ambiguous(values);
    let mut proposed = match mask_classes::match_values(values, &pending.legend, None, &mut classes) {
        Ok(proposed) => proposed,
        Err(error) => return widgets::modal("These masks cannot be used", "", close, widgets::hint(error.0)),
    };
    // With a legend or a palette of our own, 255 is known to mean unlabelled.
    let is_binary = is_ambiguous && pending.legend.is_empty() && values.values().all(Option::is_none);
    proposed.retain(|value, _| {
        *value != MaskValue::Id(UNLABELLED.into()) || is_binary || pending.legend.contains_key(&UNLABELLED.into())
    });
    let matching = RwSignal::new(proposed);
    let name = |class: &Class| {
        if known.contains(class) { class.name.clone() } else { format!("New class: {}", class.name) }
    };
    let options: Vec<(Option<ClassId>, String)> = [(None, "Unlabelled".into())]
        .into_iter()
        .chain(classes.iter().map(|class| (Some(class.id), name(class))))
        .collect();
    // A number that no legend names may mean something else than the class of that number, so it can be one of its own.
    let mut spares = HashMap::new();
    for (value, id) in values.keys().filter_map(|value| Some((value, *matching.read_untracked().get(value)?))) {
        let own = format!("class {value}");
        let is_guess = matches!(value, MaskValue::Id(number) if !pending.legend.contains_key(number))
            && known.iter().any(|class| class.id == id)
            && classes.iter().all(|class| class.name != own);
        if is_guess && classes.len() < MAX_MASK_CLASSES {
            let spare = Class::new(free_class_id(&classes), own, &classes);
            spares.insert(*value, (Some(spare.id), name(&spare)));
            classes.push(spare);
        }
    }
    let mut areas = HashMap::new();
    pending
        .masks
        .iter()
        .flat_map(|(.., mask)| mask.areas())
        .for_each(|(value, area)| *areas.entry(value).or_insert(0) += area);
    let total = areas.values().sum::<u64>() as f32;
    let row = |(&value, &colour): (&MaskValue, &Option<[u8; 3]>)| {
        let choose =
            move |class: Option<ClassId>| {
                matching.try_update(|all: &mut Matching| {
                    if let Some(class) = class { all.insert(value, class) } else { all.remove(&value) }
                });
            };
        let choice = widgets::bare_choice(
            format!("Class of value {value}"),
            options.iter().chain(spares.get(&value)).cloned().collect(),
            move || matching.read().get(&value).copied(),
            choose,
        );
        let tag = view! { <span class="tag">{colour.map(widgets::swatch)}{value.to_string()}</span> };
        vec![tag.into_any(), percent(areas.get(&value).map(|&area| area as f32 / total)).into_any(), choice]
    };
    let rows = values.iter().map(row).collect();
    let count = counted(pending.masks.len(), "mask");
    let import = move || {
        let matching = matching.get_untracked();
        let kept = classes
            .iter()
            .filter(|class| known.contains(class) || matching.values().any(|&id| id == class.id))
            .cloned()
            .collect();
        state::commit("Import masks", |document| {
            let record = |(_, id, mask): &Named| match is_truth.get_untracked() {
                true => document
                    .images
                    .contains_key(id)
                    .then(|| Record::Truth(*id, Some(Arc::new(mask.resolve(&matching))))),
                false => document.paint(*id, &mask.resolve(&matching), Paint::Replace),
            };
            pending.masks.iter().filter_map(record).chain([Record::Classes(kept)]).collect::<Vec<_>>()
        });
        close();
    };
    let uses = vec![(false, "Labels, to learn from"), (true, "Ground truth, only to compare with")];
    widgets::modal(
        "Match mask values to classes",
        "",
        close,
        view! {
            {is_binary
                .then(|| widgets::hint(
                    "These masks are black and white. White is taken for a class; if it means \"not labelled\", \
                     say so below.",
                ))}
            {(!spares.is_empty())
                .then(|| widgets::hint(
                    "No classes.txt names these values, so they are matched by number alone. Check each.",
                ))}
            {widgets::table("Mask values", widgets::cells(["Value", "Area", "Class"]), rows)}
            {widgets::choice("Use them as", uses, move || is_truth.get(), move |chosen| is_truth.set(chosen))}
            <div class="actions">
                {widgets::primary(format!("Import {count}"), import)}{widgets::button("Cancel", close)}
            </div>
        }
        .into_any(),
    )
}
