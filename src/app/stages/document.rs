//! The document as signals. Every change goes through here, and so is saved and reaches the stages.

use crate::platform::blobs::{Attachments, Slice};
use crate::platform::notices::Notices;
use crate::platform::words::counted;
use crate::store::autosave::Autosave;
use crate::store::originals::Originals;
use crate::store::project_store::ProjectStore;
use leptos::prelude::*;
use textonic::features::FeatureConfig;
use textonic::jobs::Original;
use textonic::labels::{Class, ClassId, IGNORED, IGNORED_NAME};
use textonic::measure::Calibration;
use textonic::project::{Document, Edit, FileId, History, ImageEntry, ImageId, Record, Settings};
use textonic::text::CountingOrder;
use textonic::train::TrainingSpec;
use textonic::{Result, error};

const IGNORED_COLOUR: [u8; 3] = [70, 70, 76];

/// The colour of every class, for loops that look up many.
#[derive(Clone, PartialEq)]
pub struct Palette(Vec<[u8; 3]>);

impl Palette {
    pub fn colour(&self, class: ClassId) -> [u8; 3] {
        self.0.get(usize::from(class)).copied().unwrap_or(IGNORED_COLOUR)
    }
}

#[derive(Clone, Copy)]
pub struct DocumentState {
    /// All of it. Whatever reads this is run again after every edit, so prefer the parts below.
    pub content: ReadSignal<Document>,
    pub classes: Memo<Vec<Class>>,
    pub settings: Memo<Settings>,
    pub config: Memo<FeatureConfig>,
    /// All the images, in order of name.
    pub listed: Memo<Vec<ImageId>>,
    pub originals: Originals,
    writer: WriteSignal<Document>,
    images_changed: Trigger,
    history: RwSignal<History>,
    store: ProjectStore,
    autosave: Autosave,
    notices: Notices,
}

impl DocumentState {
    pub fn new(
        document: Document,
        store: ProjectStore,
        autosave: Autosave,
        originals: Originals,
        notices: Notices,
    ) -> Self {
        store.set_image_count(document.images.len());
        let (content, writer) = signal(document);
        let images_changed = Trigger::new();
        let listed = Memo::new(move |_| {
            images_changed.track();
            let images = &content.read_untracked().images;
            let mut by_name: Vec<_> = images.iter().collect();
            by_name.sort_by_cached_key(|(_, entry)| CountingOrder::of(&entry.name));
            by_name.into_iter().map(|(&id, _)| id).collect()
        });
        Self {
            content,
            classes: Memo::new(move |_| content.read().classes.clone()),
            settings: Memo::new(move |_| content.read().settings.clone()),
            config: Memo::new(move |_| content.read().settings.config.clone()),
            listed,
            originals,
            writer,
            images_changed,
            history: RwSignal::default(),
            store,
            autosave,
            notices,
        }
    }

    /// Makes one gesture's changes as one undo step.
    pub fn commit<R: IntoIterator<Item = Record>>(
        &self,
        title: impl Into<String>,
        records: impl FnOnce(&Document) -> R,
    ) {
        let edit = Edit::new(title, records(&self.content.read_untracked()));
        if !edit.records.is_empty() {
            self.step(|history, document| history.commit(document, edit));
        }
    }

    /// Returns what it changed, as does `redo`.
    pub fn undo(&self) -> Option<Edit> {
        self.step(History::undo)
    }

    pub fn redo(&self) -> Option<Edit> {
        self.step(History::redo)
    }

    /// A change that the person did not make, and so is no undo step.
    pub fn amend(&self, records: Vec<Record>) {
        let edit = Edit::new("", records);
        self.writer.write().apply(&edit);
        self.changed(&edit.records);
    }

    pub fn undo_title(&self) -> Option<String> {
        let [undo, _] = self.history.read().titles();
        undo
    }

    pub fn redo_title(&self) -> Option<String> {
        let [_, redo] = self.history.read().titles();
        redo
    }

    fn step(&self, step: impl FnOnce(&mut History, &mut Document) -> Option<Edit>) -> Option<Edit> {
        let edit = step(&mut self.history.write(), &mut self.writer.write())?;
        self.notices.note_edit();
        self.changed(&edit.records);
        Some(edit)
    }

    fn changed(&self, records: &[Record]) {
        if records.iter().any(|record| matches!(record, Record::Image(..))) {
            self.store.set_image_count(self.content.read_untracked().images.len());
            self.images_changed.notify();
        }
        self.autosave.save_records(records);
    }

    /// Reads the document for its images. The reader is run again when those change, and not for a label.
    pub fn with_images<R>(&self, read: impl FnOnce(&Document) -> R) -> R {
        self.images_changed.track();
        read(&self.content.read_untracked())
    }

    pub fn has_images(&self) -> bool {
        self.with_images(|document| !document.images.is_empty())
    }

    /// The images that are not excluded, in their canonical order.
    pub fn included(&self) -> Vec<ImageId> {
        self.with_images(|document| document.included().map(|(id, _)| id).collect())
    }

    /// Those of them that have a layer of labels.
    pub fn labelled(&self) -> Vec<ImageId> {
        let document = self.content.read();
        document.included().map(|(id, _)| id).filter(|&id| document.layer(id).is_some()).collect()
    }

    pub fn image(&self, id: ImageId) -> Option<ImageEntry> {
        self.with_images(|document| document.images.get(&id).cloned())
    }

    pub fn calibration(&self, id: ImageId) -> Option<Calibration> {
        self.settings.with(|_| self.with_images(|document| document.calibration(document.images.get(&id)?)))
    }

    /// Empty for an image that is gone.
    pub fn title(&self, id: ImageId) -> String {
        self.with_images(|document| document.images.get(&id).map_or_else(String::new, |entry| entry.title(id)))
    }

    pub fn original(&self, file: FileId) -> Result<Slice> {
        self.originals.get(file).ok_or_else(|| {
            error!("{} is missing from the browser's storage; add it again", self.title(ImageId { file, page: 0 }))
        })
    }

    pub fn attach_original(&self, id: ImageId, attachments: &mut Attachments) -> Result<Original> {
        let is_split = self.content.read_untracked().images.get(&id).is_some_and(|entry| entry.header.is_split);
        Ok(Original { id, file: attachments.add(&self.original(id.file)?), is_split })
    }

    /// The class as it is shown. "Ignored" passes for one.
    pub fn class(&self, id: ClassId) -> Option<Class> {
        if id == IGNORED {
            return Some(Class { id, name: IGNORED_NAME.into(), colour: IGNORED_COLOUR, sensitivity: 0 });
        }
        self.classes.read().iter().find(|class| class.id == id).cloned()
    }

    /// Empty for a class that is gone.
    pub fn class_name(&self, id: ClassId) -> String {
        self.class(id).map_or_else(String::new, |class| class.name)
    }

    pub fn palette(&self) -> Palette {
        let classes = self.classes.read();
        let len = classes.iter().map(|class| usize::from(class.id) + 1).max().unwrap_or(0);
        let mut colours = vec![IGNORED_COLOUR; len];
        for class in classes.iter() {
            colours[usize::from(class.id)] = class.colour;
        }
        Palette(colours)
    }

    /// Whether each sample is a whole image, and not a patch.
    pub fn is_whole(&self) -> bool {
        self.config.read().unit.is_image()
    }

    pub fn finds_defects(&self) -> bool {
        self.config.read().finds_defects
    }

    pub fn is_accurate(&self) -> bool {
        self.config.read().uses_network()
    }

    /// What a sample is called.
    pub fn sample_noun(&self) -> &'static str {
        if self.is_whole() { "image" } else { "patch" }
    }

    /// "1 image", "1,200 patches".
    pub fn counted_samples(&self, count: usize) -> String {
        counted(count, self.sample_noun())
    }

    pub fn has_painting(&self) -> bool {
        self.content.read().active_painting().is_some()
    }

    /// Whether there is a painting on a map that was made without the network.
    pub fn has_fast_painting(&self) -> bool {
        self.content.read().active_painting().is_some_and(|painting| !painting.config.uses_network())
    }

    pub fn training_spec(&self) -> TrainingSpec {
        self.content.read().training_spec()
    }
}
