//! The slider that moves the border of the chosen class.

use crate::actions::classes::set_sensitivity;
use crate::project::use_project;
use crate::widgets::{nothing, switch};
use leptos::ev::Event;
use leptos::prelude::*;
use textonic::labels::{Class, ClassId};

pub fn view() -> AnyView {
    let project = use_project();
    let is_painted =
        move || project.document.has_painting() && !project.document.content.read().is_filled_by_painting();
    let adjustable = move || {
        let id = project.view.class.get().filter(|_| !project.document.is_whole())?;
        // A painted map has no doubt that a sensitivity could tip.
        let model = project.training.model.get().filter(|_| !is_painted())?;
        model.facts.classes.iter().any(|class| class.id == id).then_some(id)
    };
    switch(adjustable, |id| id.map_or_else(nothing, slider))
}

fn slider(id: ClassId) -> AnyView {
    let project = use_project();
    let dragged = project.view.dragged_sensitivity;
    // A slider that is taken off the page while it is held is never let go.
    on_cleanup(move || {
        dragged.try_set(None);
    });
    let saved = move || project.document.class(id).map_or(0, |class| class.sensitivity);
    let shown = move || dragged.get().map_or_else(saved, |(_, value)| value);
    let value_of = |event: &Event| event_target_value(event).parse().unwrap_or(0);
    let let_go = move |value| {
        if value != saved() {
            set_sensitivity(project, id, value);
        }
        dragged.set(None);
    };
    let title = move || format!("Sensitivity to {}", project.document.class_name(id));
    view! {
        <label class="sensitivity" title="Gives more or fewer pixels to the class. A double click resets it.">
            <span>{title}</span>
            <small>{move || if shown() == 0 { "0".into() } else { format!("{:+}", shown()) }}</small>
            <input
                type="range"
                aria-label=title
                min=*Class::SENSITIVITIES.start()
                max=*Class::SENSITIVITIES.end()
                prop:value=shown
                on:input=move |event| dragged.set(Some((id, value_of(&event))))
                on:change=move |event| let_go(value_of(&event))
                on:pointerup=move |event| let_go(value_of(&event))
                on:dblclick=move |_| let_go(0)
            />
        </label>
    }
    .into_any()
}
