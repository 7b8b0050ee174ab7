//! The dialog that matches the values of masks to classes, before they are imported.

use crate::platform::words::counted;
use crate::project::{MaskFile, OpenProject, PendingMasks, use_project};
use crate::widgets::{self, DialogStyle, bare_choice, button, cells, choice, hint, modal, nothing, primary, switch};
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::mask_classes::{self, Matching};
use textonic::imaging::mask::{MaskValue, UNLABELLED};
use textonic::labels::{Class, ClassId, IGNORED, IGNORED_NAME, MAX_MASK_CLASSES, free_class_id};
use textonic::learn::confusion::percent;
use textonic::project::{Paint, Record};

#[derive(Clone, Copy, PartialEq)]
enum UseAs {
    Labels,
    Truth,
}

/// The matching that the dialog starts with, and the classes that it offers.
struct Proposal {
    matching: Matching,
    /// The project's.
    known: Vec<Class>,
    /// Those, and a new one for each value that matches none.
    offered: Vec<Class>,
    /// A further new class for each value that is matched by a guess.
    alternatives: HashMap<MaskValue, Class>,
    /// The masks are black and white, and nothing says what white means.
    is_binary: bool,
}

impl Proposal {
    fn new(pending: &PendingMasks, known: Vec<Class>) -> Result<Self> {
        let PendingMasks { values, legend, .. } = pending;
        let mut offered = known.clone();
        let mut matching = mask_classes::match_values(values, legend, None, &mut offered)?;
        // With a legend or a palette of our own, 255 is known to mean unlabelled.
        let is_binary = mask_classes::is_ambiguous(values) && legend.is_empty() && values.values().all(Option::is_none);
        if !is_binary && !legend.contains_key(&UNLABELLED.into()) {
            matching.remove(&MaskValue::Id(UNLABELLED.into()));
        }
        // A number that no legend names may mean something else than the class of that number.
        let mut all = offered.clone();
        let mut alternatives = HashMap::new();
        for value in values.keys() {
            let name = format!("class {value}");
            let is_unnamed = matches!(value, MaskValue::Id(number) if !legend.contains_key(number));
            let is_guess = is_unnamed && known.iter().any(|class| matching.get(value) == Some(&class.id));
            if is_guess && all.len() < MAX_MASK_CLASSES && all.iter().all(|class| class.name != name) {
                let class = Class::new(free_class_id(&all), name, &all);
                all.push(class.clone());
                alternatives.insert(*value, class);
            }
        }
        Ok(Self { matching, known, offered, alternatives, is_binary })
    }

    fn options(&self, value: MaskValue) -> Vec<(Option<ClassId>, String)> {
        let option = |class: &Class| {
            let name =
                if self.known.contains(class) { class.name.clone() } else { format!("New class: {}", class.name) };
            (Some(class.id), name)
        };
        let classes = self.offered.iter().chain(self.alternatives.get(&value));
        [(None, "Unlabelled".into())]
            .into_iter()
            .chain(classes.map(option))
            .chain([(Some(IGNORED), IGNORED_NAME.into())])
            .collect()
    }

    /// The project's classes, and the new ones that the matching uses.
    fn classes_for(&self, matching: &Matching) -> Vec<Class> {
        let mut alternatives: Vec<&Class> = self.alternatives.values().collect();
        alternatives.sort_by_key(|class| class.id);
        let is_needed = |class: &&Class| self.known.contains(class) || matching.values().any(|&id| id == class.id);
        self.offered.iter().chain(alternatives).filter(is_needed).cloned().collect()
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let use_as = RwSignal::new(UseAs::Labels);
    let case = move || (project.pending_masks.get().map(|pending| pending.files.len()), project.document.classes.get());
    switch(case, move |(_, classes)| {
        let Some(pending) = project.pending_masks.get() else { return nothing() };
        let (title, body) = match Proposal::new(&pending, classes) {
            Ok(proposal) => ("Match mask values to classes", form(pending, proposal, use_as)),
            Err(error) => ("These masks cannot be used", hint(error.to_string())),
        };
        modal(title, DialogStyle::Normal, move || project.pending_masks.set(None), body)
    })
}

fn form(pending: Arc<PendingMasks>, proposal: Proposal, use_as: RwSignal<UseAs>) -> AnyView {
    let project = use_project();
    let matching = RwSignal::new(proposal.matching.clone());
    let binary_hint = proposal.is_binary.then(|| {
        hint("These masks are black and white. White is taken for a class; if it means \"not labelled\", say so below.")
    });
    let guess_hint = (!proposal.alternatives.is_empty())
        .then(|| hint("No classes.txt names these values, so they are matched by number alone. Check each."));
    let table = value_table(&pending, &proposal, matching);
    let uses = [(UseAs::Labels, "Labels, to learn from"), (UseAs::Truth, "Ground truth, only to compare with")];
    let title = format!("Import {}", counted(pending.files.len(), "mask"));
    let close = move || project.pending_masks.set(None);
    let confirm = move || {
        let matching = matching.get();
        import(project, &pending.files, &matching, proposal.classes_for(&matching), use_as.get());
        close();
    };
    view! {
        {binary_hint}
        {guess_hint}
        {table}
        {choice("Use them as", uses, move || use_as.get(), move |chosen| use_as.set(chosen))}
        <div class="actions">{primary(title, confirm)}{button("Cancel", close)}</div>
    }
    .into_any()
}

fn value_table(pending: &PendingMasks, proposal: &Proposal, matching: RwSignal<Matching>) -> AnyView {
    let mut areas: HashMap<MaskValue, u64> = HashMap::new();
    for (value, area) in pending.files.iter().flat_map(|file| file.mask.areas()) {
        *areas.entry(value).or_default() += area;
    }
    let total: u64 = areas.values().sum();
    let row = |(&value, &colour): (&MaskValue, &Option<[u8; 3]>)| {
        let chosen = move || matching.read().get(&value).copied();
        let choose = move |class: Option<ClassId>| {
            match class {
                Some(class) => matching.write().insert(value, class),
                None => matching.write().remove(&value),
            };
        };
        vec![
            view! { <span class="tag">{colour.map(widgets::swatch)}{value.to_string()}</span> }.into_any(),
            percent(areas.get(&value).map(|&area| area as f32 / total as f32)).into_any(),
            bare_choice(format!("Class of value {value}"), proposal.options(value), chosen, choose),
        ]
    };
    widgets::table("Mask values", cells(["Value", "Area", "Class"]), pending.values.iter().map(row).collect())
}

fn import(project: OpenProject, files: &[MaskFile], matching: &Matching, classes: Vec<Class>, use_as: UseAs) {
    project.document.commit("Import masks", |document| {
        let mut records = Vec::new();
        for file in files.iter().filter(|file| document.images.contains_key(&file.image)) {
            let layer = file.mask.resolve(matching);
            match use_as {
                UseAs::Labels => records.extend(document.paint(file.image, &layer, Paint::Replace)),
                UseAs::Truth => records.push(Record::Truth(file.image, Some(Arc::new(layer)))),
            }
        }
        records.push(Record::Classes(classes));
        records
    });
}
