//! How a project is being looked at, as far as several tabs or the stages depend on it. None of it is saved or undone.

use crate::stages::document::DocumentState;
use crate::stages::maps::MapKind;
use leptos::prelude::*;
use textonic::labels::{ClassId, IGNORED};
use textonic::model::Detail;
use textonic::project::ImageId;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Label,
    Compare,
    Results,
    Live,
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

/// What the colour of a sample on a map stands for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Colouring {
    #[default]
    Label,
    Prediction,
    Confidence,
    Image,
    Folder,
    Time,
}

impl Colouring {
    pub fn is_a_scale(self) -> bool {
        matches!(self, Self::Confidence | Self::Time)
    }

    pub fn is_of_classes(self) -> bool {
        matches!(self, Self::Label | Self::Prediction)
    }
}

/// The person's choice among things that come and go. When it is gone, the first takes its place.
#[derive(Clone, Copy)]
pub struct Choice<T: Send + Sync + 'static> {
    chosen: RwSignal<Option<T>>,
    valid: Memo<Option<T>>,
}

impl<T: Copy + PartialEq + Send + Sync> Choice<T> {
    fn new(
        exists: impl Fn(T) -> bool + Send + Sync + 'static,
        first: impl Fn() -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let chosen = RwSignal::new(None);
        let valid = Memo::new(move |earlier: Option<&Option<T>>| {
            // A stand-in stays too, also when something else becomes the first.
            let wishes = [chosen.get(), earlier.copied().flatten()];
            wishes.into_iter().flatten().find(|&wish| exists(wish)).or_else(&first)
        });
        Self { chosen, valid }
    }

    pub fn get(self) -> Option<T> {
        self.valid.get()
    }

    pub fn set(self, value: T) {
        self.chosen.set(Some(value));
    }
}

#[derive(Clone, Copy)]
pub struct ViewState {
    /// The page's: it stays when another project opens.
    pub tab: RwSignal<Tab>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub map_kind: RwSignal<MapKind>,
    pub colouring: RwSignal<Colouring>,
    /// The image in view.
    pub image: Choice<ImageId>,
    /// What the brush paints.
    pub class: Choice<ClassId>,
    /// The viewer's choice, where it differs from the project's.
    pub chosen_detail: RwSignal<Option<Detail>>,
    /// That choice if the features allow it, or else the project's.
    pub detail: Memo<Detail>,
    /// How many samples one round of suggestions takes, if the person has said.
    pub round_size: RwSignal<Option<usize>>,
}

impl ViewState {
    pub(super) fn new(tab: RwSignal<Tab>, document: DocumentState) -> Self {
        let chosen_detail = RwSignal::new(None);
        let detail = Memo::new(move |_| {
            let settings = document.settings.read();
            let is_possible =
                |detail: &Detail| *detail != Detail::Discs || settings.config.spec().check_discs().is_ok();
            chosen_detail.get().filter(is_possible).unwrap_or(settings.training.detail)
        });
        Self {
            tab,
            dialog: RwSignal::default(),
            map_kind: RwSignal::default(),
            colouring: RwSignal::default(),
            image: Choice::new(move |id| document.image(id).is_some(), move || document.listed.read().first().copied()),
            class: Choice::new(
                move |id| id == IGNORED || document.class(id).is_some(),
                move || document.classes.read().first().map(|class| class.id),
            ),
            chosen_detail,
            detail,
            round_size: RwSignal::default(),
        }
    }

    pub fn is_on(self, tab: Tab) -> bool {
        self.tab.get() == tab
    }

    pub fn open(self, dialog: Dialog) {
        self.dialog.set(Some(dialog));
    }

    pub fn close_dialog(self) {
        self.dialog.set(None);
    }
}
