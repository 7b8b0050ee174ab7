//! How a project is being looked at, as far as several tabs or the stages depend on it. None of it is saved or undone.

use crate::stages::document::DocumentState;
use crate::stages::maps::MapKind;
use leptos::prelude::*;
use textonic::imaging::Rect;
use textonic::labels::{ClassId, IGNORED, Unit};
use textonic::project::ImageId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Label,
    Compare,
    Results,
    Measure,
    Live,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialog {
    Settings,
    Export,
    Scale,
    Projects,
    Keys,
    Inspector,
    MapOptions,
    Helpers,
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
    is_in_hand: StoredValue<bool>,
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
        Self { chosen, valid, is_in_hand: StoredValue::new(true) }
    }

    pub fn get(self) -> Option<T> {
        self.valid.get()
    }

    pub fn set(self, value: T) {
        self.chosen.set(Some(value));
        self.is_in_hand.set_value(true);
    }

    /// The person has turned to something else. It stays in view, but is no longer what a key is meant for.
    pub fn release(self) {
        self.is_in_hand.set_value(false);
    }

    /// The choice, unless it was released.
    pub fn in_hand(self) -> Option<T> {
        self.get().filter(|_| self.is_in_hand.get_value())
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
    /// How many samples one round of suggestions takes, if the person has said.
    pub round_size: RwSignal<Option<usize>>,
    /// The patch size that the person typed, while the samples are whole images.
    pub typed_unit: StoredValue<Option<Unit>>,
    /// That of a class while its slider is held, which becomes an edit when it is let go.
    pub dragged_sensitivity: RwSignal<Option<(ClassId, i8)>>,
    /// What the viewer shows of its image.
    pub visible_part: StoredValue<Option<Rect>>,
    /// What the person has said that a sample is, before there are any images: a whole one, or a patch.
    pub wants_whole_images: RwSignal<Option<bool>>,
    /// The Live tab plays the example's belt when it is next shown.
    pub wants_belt: RwSignal<bool>,
    /// The project is new and was left Fast, and the person has not touched the switch.
    pub offers_accurate: RwSignal<bool>,
}

impl ViewState {
    pub(super) fn new(tab: RwSignal<Tab>, document: DocumentState) -> Self {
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
            round_size: RwSignal::default(),
            typed_unit: StoredValue::default(),
            dragged_sensitivity: RwSignal::default(),
            visible_part: StoredValue::default(),
            wants_whole_images: RwSignal::default(),
            wants_belt: RwSignal::default(),
            offers_accurate: RwSignal::default(),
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
