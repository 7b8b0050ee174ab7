//! What a person can do to samples and classes, from any screen.

use crate::pipeline::library::{self, Library};
use crate::pipeline::maps::{self, Level};
use crate::pipeline::{self, labels};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, notices, pool};
use crate::state::{self, Selection, Tab, app};
use crate::widgets::counted;
use leptos::prelude::*;
use textonic::Result;
use textonic::jobs::mapping::FindSimilar;
use textonic::labels::{Class, ClassId, IGNORED, Label, Layer, MAX_MASK_CLASSES, Origin, find_or_add_class};
use textonic::project::{Document, ImageId, Paint, Record, Settings};

/// The records that give each of the samples, which are sorted, its label.
pub fn painting(document: &Document, library: &Library, labelled: &[(u32, Label)], paint: Paint) -> Vec<Record> {
    let mut rest = labelled;
    let mut records = Vec::new();
    while let Some(&(first, _)) = rest.first() {
        let image = library.sample_index.patch_ref(first).image as usize;
        let samples = library.sample_index.samples(image);
        let (own, later) = rest.split_at(rest.partition_point(|(sample, _)| (*sample as usize) < samples.end));
        let mut labels = vec![None; samples.len()];
        own.iter().for_each(|&(sample, label)| labels[sample as usize - samples.start] = Some(label));
        records.extend(document.paint(
            library.ids[image],
            &Layer::from_patches(&library.sample_index.layouts[image], |patch| labels[patch]),
            paint,
        ));
        rest = later;
    }
    records
}

/// Gives the samples a label as one undo step. `with` are records of the same gesture, such as a new class.
pub fn label(samples: &[u32], label: Label, paint: Paint, with: Option<Record>) {
    let Some(library) = app().library.get_untracked() else { return };
    let (labelled, things): (Vec<_>, _) =
        (samples.iter().map(|&sample| (sample, label)).collect(), counted(samples.len(), app().noun()));
    let is_kept = |sample: &&u32| {
        app().labels.read_untracked()[**sample as usize]
            .is_some_and(|old| old.origin > label.origin && old.class != label.class)
    };
    let kept: Vec<u32> = samples.iter().filter(|_| paint == Paint::Over).filter(is_kept).copied().collect();
    let title = if paint == Paint::Erase { format!("Clear the labels of {things}") } else { format!("Label {things}") };
    state::commit(title, |document| with.into_iter().chain(painting(document, &library, &labelled, paint)));
    if !kept.is_empty() {
        notices::offer(
            format!("{} kept a label that was given more directly.", counted(kept.len(), app().noun())),
            "Replace those too",
            move || {
                let is_same = app().library.read_untracked().as_ref().is_some_and(|now| now.key == library.key);
                if is_same && app().class(label.class).is_some() {
                    self::label(&kept, label, Paint::Replace, None);
                }
            },
        );
    }
}

/// What a class's key or button does: labels the selection, and makes it the brush's class.
pub fn apply_class(class: ClassId, paint: Paint, with: Option<Record>) {
    let selection = app().selection.get_untracked();
    // What is ignored stays so, whatever cluster is labelled later.
    let origin = if class == IGNORED { Origin::Direct } else { selection.origin };
    if selection.count > 0 {
        app().selection.set(Selection::default());
        label(&selection.samples(), Label { class, origin }, paint, with);
        crate::label::guide::answered(&selection, class);
    } else if let Some(with) = with {
        state::commit("Add a class", |_| [with]);
    }
    if paint != Paint::Erase {
        app().active_class.set(Some(class));
    }
}

/// Labels the image in view, and goes on to the next.
pub fn label_current_image(class: ClassId) {
    state::commit("Label 1 image", |document| {
        let id = app().current.get_untracked()?;
        document.paint(id, &Layer::whole(&document.images.get(&id)?.header, class), Paint::Replace)
    });
    step_image(1);
}

/// The word with the least number, from `first` on, that no class has.
pub fn numbered_name(word: &str, first: usize, classes: &[Class]) -> String {
    let mut names = (first..).map(|number| format!("{word} {number}"));
    names.find(|name| classes.iter().all(|class| class.name != *name)).unwrap_or_default()
}

/// The class of that name, and the record that adds it if it is new.
pub fn class_named(name: &str) -> Result<(ClassId, Record)> {
    let mut classes = app().classes.get_untracked();
    let name = if name.trim().is_empty() { numbered_name("Class", classes.len() + 1, &classes) } else { name.into() };
    let id = find_or_add_class(&mut classes, &name);
    let most = if app().is_whole() { textonic::classify::MAX_CLASSES } else { MAX_MASK_CLASSES };
    textonic::ensure!(classes.len() <= most, "There can be at most {most} classes.");
    Ok((id, Record::Classes(classes)))
}

/// Makes a class, and gives it the selection if there is one.
pub fn create_class(name: &str) {
    match class_named(name) {
        Ok((id, record)) => apply_class(id, Paint::Over, Some(record)),
        Err(error) => notices::warn(error.0),
    }
}

pub fn show_image(id: ImageId) {
    app().current.set(Some(id));
    pipeline::refresh();
}

pub fn step_image(step: isize) {
    let listed = app().listed.get_untracked();
    let current = app().current.get_untracked();
    let place = listed.iter().position(|&id| Some(id) == current).and_then(|place| place.checked_add_signed(step));
    if let Some(&id) = place.and_then(|place| listed.get(place)) {
        show_image(id);
    }
}

pub fn show_tab(tab: Tab) {
    app().tab.set(tab);
    app().hovered.set(None);
    pipeline::refresh();
}

pub fn focus(sample: u32) {
    app().focused.set(Some(sample));
    if let Some(library) = &app().library.get_untracked() {
        show_image(library.image_of(sample));
    }
}

/// If little of the selection is in the image in view, turns to the one that has most.
pub fn reveal_selection() {
    let Some(library) = app().library.get_untracked() else { return };
    let mut counts = vec![0; library.ids.len()];
    app()
        .selection
        .read_untracked()
        .samples()
        .into_iter()
        .for_each(|sample| counts[library.sample_index.patch_ref(sample).image as usize] += 1);
    let here = app().current.get_untracked().and_then(|id| library.index(id)).map_or(0, |image| counts[image]);
    if let Some(image) = (0..counts.len()).max_by_key(|&image| counts[image]).filter(|&image| counts[image] > 3 * here)
    {
        show_image(library.ids[image]);
    }
}

pub fn open_map_of(title: impl Into<String>, samples: Vec<u32>) {
    let origin = maps::top().map_or(Origin::Cluster, |level| level.origin);
    match samples.len() {
        0 | 1 => {
            notices::tell(format!("A map needs at least two {}.", counted(2, app().noun()).trim_start_matches("2 ")))
        }
        _ => maps::open(Level::new(title, samples, origin)),
    }
}

pub fn drill_down() {
    let samples = app().selection.read_untracked().samples();
    open_map_of(counted(samples.len(), app().noun()), samples);
}

pub fn find_similar(seed: u32) {
    activity::start("Finding similar samples", async move |task| {
        let library = library::ready()?;
        let mut attachments = Attachments::default();
        let samples = labels::samples_where(|label| !labels::is_ignored(label));
        let patch_refs = library.sample_index.patch_refs(&samples);
        let count = (samples.len() / 50).clamp(12, 2000);
        let job = FindSimilar {
            store: library.store(&mut attachments),
            patch_refs,
            seed: library.sample_index.patch_ref(seed),
            count,
        };
        let (found, _) = pool::run(job, attachments, Some(task)).await?;
        if library::ready()?.key == library.key {
            app().selection.set(Selection::of(found.into_iter().map(|index| samples[index]), Origin::Cluster));
        }
        Ok(())
    });
}

/// Changes the settings, unless the result is not valid for this project.
pub fn change_settings(title: &str, change: impl FnOnce(&mut Settings)) -> Result<()> {
    let mut settings = app().settings.get_untracked();
    change(&mut settings);
    if settings.config != app().settings.read_untracked().config {
        library::check_limits(&app().document.read_untracked(), &settings.config)?;
        let classifier = &mut settings.training.classifier;
        classifier.distance = classifier.distance.filter(|&asked| settings.config.distance(Some(asked)) == asked);
    }
    settings.training.check(&settings.config)?;
    if settings.config.unit.is_patch() {
        textonic::labels::check_mask_ids(&app().classes.read_untracked())?;
    }
    state::commit(title, |_| [Record::Settings(settings.into())]);
    Ok(())
}

/// [`change_settings`] for a control that has no place of its own to show a refusal.
pub fn set(title: &str, change: impl FnOnce(&mut Settings)) {
    report(change_settings(title, change));
}

/// Shows why a change of settings was refused.
pub fn report(outcome: Result<()>) {
    outcome.unwrap_or_else(|error| notices::warn(format!("That cannot be set: {error}.")));
}

/// Takes up other features, with a patch size that suits them. Labels are in pixels, so none is lost.
pub fn adopt_features(features: textonic::features::FeatureSpec) -> Result<()> {
    let config = config_with(features);
    change_settings("Change the features", |settings| settings.config = config)
}

fn config_with(features: textonic::features::FeatureSpec) -> textonic::features::FeatureConfig {
    let document = app().document.read_untracked();
    let (old, headers): (_, Vec<_>) = (&document.settings.config, document.headers());
    let new = textonic::features::FeatureConfig { features, ..old.clone() };
    // A size that the person chose is kept.
    if old.clone().with_fitting_patch(&headers) == *old { new.with_fitting_patch(&headers) } else { new }
}

pub fn remove_painting() {
    state::commit("Remove the painting", |_| [Record::Painted(None)]);
}
