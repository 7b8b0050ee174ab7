//! The three kinds of state: the document, what is derived from it, and how it is being looked at.

use crate::pipeline::library::Library;
use crate::pipeline::maps::Level;
use crate::pipeline::models::{Predictions, TrainedModel};
use crate::platform::shared;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::imaging::look::Look;
use textonic::jobs::preview::Previewed;
use textonic::labels::{Class, ClassId, IGNORED, Label, Origin};
use textonic::model::Detail;
use textonic::project::{Document, Edit, History, ImageId, Record, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
pub enum Tab {
    #[default]
    Label,
    Compare,
    Results,
    Live,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
pub enum MapKind {
    #[default]
    #[strum(serialize = "SOM")]
    Som,
    Isomap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialog {
    Settings,
    Export,
    Projects,
    Keys,
    Inspector,
    MapOptions,
    Examples,
    Class(ClassId),
}

/// Samples of the library, chosen on a map or in an image.
#[derive(Clone, Debug)]
pub struct Selection {
    /// May be shorter than the library.
    mask: Vec<bool>,
    pub count: usize,
    /// The origin of the labels that it will get.
    pub origin: Origin,
}

impl Default for Selection {
    fn default() -> Self {
        Self { mask: Vec::new(), count: 0, origin: Origin::Cluster }
    }
}

impl Selection {
    pub fn of(samples: impl IntoIterator<Item = u32>, origin: Origin) -> Self {
        let mut selection = Self { origin, ..Self::default() };
        selection.mark(samples, true);
        selection
    }

    pub fn has(&self, sample: u32) -> bool {
        self.mask.get(sample as usize) == Some(&true)
    }

    pub fn mark(&mut self, samples: impl IntoIterator<Item = u32>, chosen: bool) {
        for sample in samples.into_iter().map(|sample| sample as usize) {
            self.mask.resize(self.mask.len().max(sample + 1), false);
            self.count =
                self.count + usize::from(chosen) - usize::from(std::mem::replace(&mut self.mask[sample], chosen));
        }
    }

    pub fn samples(&self) -> Vec<u32> {
        (0..).zip(&self.mask).filter(|(_, chosen)| **chosen).map(|(sample, _)| sample).collect()
    }

    pub fn count_in(&self, samples: std::ops::Range<usize>) -> usize {
        self.mask.iter().skip(samples.start).take(samples.len()).filter(|chosen| **chosen).count()
    }
}

#[derive(Clone, Copy, Default)]
pub struct App {
    /// Saved and undoable. Within a project it changes only through [`commit`], [`undo`], [`redo`] and [`amend`].
    pub document: RwSignal<Document>,
    pub history: RwSignal<History>,
    /// Copies of parts of the document, so that a label does not redraw what shows only these.
    pub classes: RwSignal<Vec<Class>>,
    pub settings: RwSignal<Settings>,
    /// The images in order of name.
    pub listed: RwSignal<Vec<ImageId>>,

    pub library: RwSignal<Option<Arc<Library>>>,
    /// The label of each sample of the library.
    pub labels: RwSignal<Vec<Option<Label>>>,
    /// The map of everything, then each drill-down.
    pub levels: RwSignal<Vec<Level>>,
    pub model: RwSignal<Option<Arc<TrainedModel>>>,
    pub predictions: RwSignal<Option<Arc<Predictions>>>,
    pub preview: RwSignal<Option<(ImageId, Arc<Previewed>)>>,

    pub tab: RwSignal<Tab>,
    pub map_kind: RwSignal<MapKind>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub current: RwSignal<Option<ImageId>>,
    pub selection: RwSignal<Selection>,
    /// The sample under the pointer, which the viewer shows in its image.
    pub hovered: RwSignal<Option<u32>>,
    /// The sample last clicked, for the inspector and for finding similar ones.
    pub focused: RwSignal<Option<u32>>,
    /// What the brush paints.
    pub active_class: RwSignal<Option<ClassId>>,
    /// The viewer's choice, where it differs from the project's.
    pub detail: RwSignal<Option<Detail>>,
    /// The contrast of the image and of all small pictures.
    pub look: RwSignal<Look>,
}

shared!(pub fn app() -> App);

impl App {
    /// The class as it is shown. "Ignored" passes for one.
    pub fn class(&self, id: ClassId) -> Option<Class> {
        let ignored = || (id == IGNORED).then(|| Class { id, name: "Ignored".into(), colour: [70, 70, 76] });
        self.classes.read().iter().find(|class| class.id == id).cloned().or_else(ignored)
    }

    pub fn class_name(&self, id: ClassId) -> String {
        self.class(id).map_or_else(String::new, |class| class.name)
    }

    /// The colour of every class, looked up by id.
    pub fn palette(&self) -> impl Fn(ClassId) -> [u8; 3] + use<> {
        let classes = self.classes.read();
        let mut colours = vec![[70, 70, 76]; classes.iter().map(|class| usize::from(class.id) + 1).max().unwrap_or(0)];
        classes.iter().for_each(|class| colours[usize::from(class.id)] = class.colour);
        move |id| colours.get(usize::from(id)).copied().unwrap_or([70, 70, 76])
    }

    pub fn is_whole(&self) -> bool {
        self.settings.read().config.unit.is_image()
    }

    /// What a sample is called.
    pub fn noun(&self) -> &'static str {
        if self.is_whole() { "image" } else { "patch" }
    }

    /// The viewer's choice if the features allow it, or else the project's.
    pub fn shown_detail(&self) -> Detail {
        let settings = self.settings.read();
        let is_possible = |detail: &Detail| *detail != Detail::Discs || settings.config.spec().check_discs().is_ok();
        self.detail.get().filter(is_possible).unwrap_or(settings.training.detail)
    }

    /// The hovered sample's image, or else the current one.
    pub fn shown_image(&self) -> Option<ImageId> {
        let hovered = self.hovered.get().zip(self.library.get()).map(|(sample, library)| library.image_of(sample));
        hovered.or(self.current.get())
    }

    pub fn title_of_sample(&self, sample: u32) -> String {
        self.library.read_untracked().as_ref().map_or_else(String::new, |library| self.title(library.image_of(sample)))
    }

    pub fn title(&self, id: ImageId) -> String {
        self.document.read_untracked().images.get(&id).map_or_else(String::new, |entry| entry.title(id))
    }
}

/// Makes one gesture's changes as one undo step, saves them, and starts whatever they outdate.
pub fn commit<R: IntoIterator<Item = Record>>(title: impl Into<String>, records: impl FnOnce(&Document) -> R) {
    let edit =
        Edit::new(title, app().document.with_untracked(|document| records(document).into_iter().collect::<Vec<_>>()));
    if edit.records.is_empty() {
        return;
    }
    let applied = app().history.write().commit(&mut app().document.write(), edit);
    if let Some(edit) = &applied {
        changed(&edit.records);
    }
}

pub fn undo() {
    let edit = app().history.write().undo(&mut app().document.write());
    if let Some(edit) = &edit {
        changed(&edit.records);
    }
}

pub fn redo() {
    let edit = app().history.write().redo(&mut app().document.write());
    if let Some(edit) = &edit {
        changed(&edit.records);
    }
}

/// A change that the person did not make, and so is no undo step.
pub fn amend(records: Vec<Record>) {
    let edit = Edit::new("", records);
    app().document.write().apply(&edit);
    changed(&edit.records);
}

fn changed(records: &[Record]) {
    crate::store::saving::save(records);
    mirror(records.iter().any(|record| matches!(record, Record::Image(..))));
    crate::pipeline::refresh();
}

/// Brings the copies of the document's parts, and the view, in line with it.
pub fn mirror(have_images_changed: bool) {
    fn set_if_new<T: PartialEq + Clone + Send + Sync + 'static>(signal: RwSignal<T>, value: &T) {
        if *signal.read_untracked() != *value {
            signal.set(value.clone());
        }
    }
    let (app, document) = (app(), app().document.read_untracked());
    set_if_new(app.classes, &document.classes);
    set_if_new(app.settings, &document.settings);
    if have_images_changed {
        let mut listed: Vec<ImageId> = document.images.keys().copied().collect();
        listed.sort_by_cached_key(|id| document.images[id].name.clone());
        app.listed.set(listed);
    }
    let current = app.current.get_untracked().filter(|id| document.images.contains_key(id));
    set_if_new(app.current, &current.or(app.listed.read_untracked().first().copied()));
    let active = app.active_class.get_untracked().filter(|&id| id == IGNORED || document.class(id).is_some());
    set_if_new(app.active_class, &active.or(document.classes.first().map(|class| class.id)));
}
