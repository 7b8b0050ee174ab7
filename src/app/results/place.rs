//! Where the person is in the lists of the Results tab. It outlasts their corrections, and a look at another tab.

use super::figures::Cell;
use crate::platform::reactive::{Scoped, effect};
use crate::project::OpenProject;
use crate::widgets::{button, when};
use leptos::html::Div;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::learn::evaluation::Evaluation;
use textonic::learn::prediction::Prediction;

/// What the lists showed before the first correction.
#[derive(Clone)]
pub struct HeldLists {
    pub evaluation: Option<Arc<Evaluation>>,
    pub predictions: Option<Arc<Vec<Prediction>>>,
    /// The images that had no label.
    pub unlabelled: Arc<Vec<u32>>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub held: Scoped<Option<HeldLists>>,
    /// Of the confusion matrix.
    pub opened: Scoped<Option<Cell>>,
    /// How many rows each list shows, if more than its first page.
    pub doubts_shown: RwSignal<usize>,
    pub cell_shown: RwSignal<usize>,
    pub predictions_shown: RwSignal<usize>,
    scrolled: StoredValue<i32>,
}

impl Place {
    /// `basis` is all else that the lists depend on.
    pub fn new<T: PartialEq + Send + Sync + 'static>(
        project: OpenProject,
        basis: impl Fn() -> T + Copy + Send + Sync + 'static,
    ) -> Self {
        let scope = move || (project.library.shown(), project.document.classes.get(), basis());
        Self {
            held: Scoped::new(scope),
            opened: Scoped::new(scope),
            doubts_shown: RwSignal::default(),
            cell_shown: RwSignal::default(),
            predictions_shown: RwSignal::default(),
            scrolled: StoredValue::default(),
        }
    }

    pub fn refresh_button(self) -> AnyView {
        let banner = move || {
            view! {
                <div class="banner held">
                    <p>"The lists stay as they are while you correct labels."</p>
                    {button("Refresh the lists", move || self.held.clear())}
                </div>
            }
            .into_any()
        };
        when(move || self.held.with(Option::is_some), banner)
    }

    /// Returns the box to where it was left, and gives the handler that notes its scrolling.
    pub fn keep_scroll(self, node: NodeRef<Div>) -> impl Fn() {
        let left_at = self.scrolled.get_value();
        effect(move || {
            if let Some(scroller) = node.get() {
                request_animation_frame(move || scroller.set_scroll_top(left_at));
            }
        });
        move || {
            if let Some(scroller) = node.try_get_untracked().flatten() {
                self.scrolled.set_value(scroller.scroll_top());
            }
        }
    }
}
