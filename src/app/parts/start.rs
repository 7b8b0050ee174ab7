//! The screen of a job that has no images yet.

use crate::platform::browser::{self, PickedFile};
use crate::widgets::{Picker, hint, link};
use leptos::prelude::*;

pub struct Start {
    pub title: &'static str,
    pub lead: &'static str,
    pub invitation: &'static str,
    pub hint: &'static str,
}

impl Start {
    /// `other_way` is a button beside those that pick files.
    pub fn view(
        self,
        add_files: impl Fn(Vec<PickedFile>) + Copy + 'static,
        other_way: Option<AnyView>,
        give_up: impl Fn() + 'static,
    ) -> AnyView {
        // The button that led here is gone.
        request_animation_frame(|| browser::focus(".dropzone input"));
        view! {
            <div class="welcome">
                <h2>{self.title}</h2>
                <p class="lead">{self.lead}</p>
                <div class="dropzone">
                    <p>
                        <strong>{self.invitation}</strong>
                    </p>
                    <div class="actions">
                        {Picker::files("Choose files").view("Choose files", add_files)}
                        {Picker::folder("Choose a folder").view("Choose a folder", add_files)} {other_way}
                    </div>
                    {hint(self.hint)}
                </div>
                <p>{link("Choose another job", give_up)}</p>
            </div>
        }
        .into_any()
    }
}
