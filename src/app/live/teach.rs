//! The buttons and keys that record examples of a class.

use super::state::{LiveTab, Phase, use_tab};
use super::stills;
use crate::actions::labelling::create_class;
use crate::platform::words::counted;
use crate::platform::{browser, keyboard};
use crate::project::{OpenProject, use_project};
use crate::widgets::{card, class_key, each, hint, when};
use leptos::ev::{KeyboardEvent, PointerEvent, SubmitEvent};
use leptos::prelude::*;
use textonic::labels::{Class, ClassId};

fn record(project: OpenProject, tab: LiveTab, class: ClassId) {
    if tab.source.phase.get() != Phase::On {
        return project.notices.tell("Start the camera first.");
    }
    if tab.recorder.is_recording() {
        return;
    }
    tab.recorder.start(class);
    // It is about the image that the person sees, and not the next.
    stills::record_in_view(project, tab);
    project.live_log.add_teaching(&project.document.class_name(class));
    // The material raised its alarm only because it had to be shown before it could be taught.
    if let Some(time) = tab.open_alarm.write_value().take() {
        project.live_log.remove_alarm_frame(&time);
    }
}

/// A class's number saves the next frame as an example of it.
pub fn listen_for_corrections() {
    let project = use_project();
    let tab = use_tab();
    keyboard::on_shortcut(move |event| {
        let Some(index) = keyboard::class_index(event) else { return false };
        if project.document.finds_defects() {
            return false;
        }
        if project.opened_model.read().is_some() {
            project.notices.tell("A model file cannot be taught. Close it to teach this project's model.");
        } else if let Some(class) = project.document.classes.get().get(index)
            && !tab.recorder.is_recording()
        {
            record(project, tab, class.id);
            tab.recorder.finish(project);
        }
        true
    });
}

fn record_button(class: &Class) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let id = class.id;
    let frames = move || tab.recorder.frames_of(id);
    let press = move || record(project, tab, id);
    let release = move || tab.recorder.finish(project);
    let on_down = move |event: PointerEvent| {
        browser::capture_pointer(&event);
        press();
    };
    // Pressing one button blurs the one that was pressed before, which must not end the new recording.
    let on_blur = move |_| {
        if frames().is_some() {
            release();
        }
    };
    let is_hold = |event: &KeyboardEvent| matches!(event.key().as_str(), " " | "Enter");
    let on_key_down = move |event: KeyboardEvent| {
        if is_hold(&event) && !event.repeat() {
            press();
        }
    };
    let on_key_up = move |event: KeyboardEvent| {
        if is_hold(&event) {
            release();
        }
    };
    view! {
        <button
            type="button"
            class="record"
            aria-label=format!("Hold to record {}", class.name)
            aria-pressed=move || frames().is_some().to_string()
            on:pointerdown=on_down
            on:pointerup=move |_| release()
            on:pointercancel=move |_| release()
            on:blur=on_blur
            on:contextmenu=|event| event.prevent_default()
            on:keydown=on_key_down
            on:keyup=on_key_up
        >
            {move || frames().map_or("Hold to record".into(), |count| format!("Recording {count}"))}
        </button>
    }
    .into_any()
}

fn row(index: usize, class: Class) -> AnyView {
    let project = use_project();
    let id = class.id;
    let examples = Memo::new(move |_| {
        project.document.counted_samples(project.labels.shown().iter().filter(|label| label.class == id).count())
    });
    view! {
        <li>
            {class_key(index, &class)} <div>
                <strong>{class.name.clone()}</strong>
                <small>{examples}</small>
            </div> {record_button(&class)}
        </li>
    }
    .into_any()
}

fn view_for_parts(project: OpenProject) -> AnyView {
    let good = Memo::new(move |_| {
        let content = project.document.content.read();
        content.classes.iter().find(|class| !content.is_kind(class.id)).cloned()
    });
    let count = move || counted(project.defects.parts.read().good.len(), "good image");
    let body = view! {
        <ul class="rows">
            <li>
                <div>
                    <strong>"Good material"</strong>
                    <small>{count}</small>
                </div>
                {each(move || good.get(), |class| record_button(&class))}
            </li>
        </ul>
        {hint("Hold while only good material passes, and record at least twice. After a false alarm, record that too.")}
    };
    card("Teach", body.into_any())
}

pub fn view() -> AnyView {
    let project = use_project();
    if project.document.finds_defects() {
        return view_for_parts(project);
    }
    let classes = project.document.classes;
    let name = RwSignal::new(String::new());
    let create = move |event: SubmitEvent| {
        event.prevent_default();
        // A selection that was left on the Label tab is not what is being named.
        project.selection.clear();
        create_class(project, &name.get());
        name.set(String::new());
    };
    let advice = || {
        hint(
            "Move the material while you record, and record each twice. When a verdict is wrong, press the right \
             class's number.",
        )
    };
    let body = view! {
        <ul class="rows">{each(move || classes.get().into_iter().enumerate(), |(index, class)| row(index, class))}</ul>
        <form class="pair" on:submit=create>
            <input
                type="text"
                aria-label="New class"
                placeholder="Name a material"
                autocomplete="off"
                maxlength="100"
                prop:value=name
                on:input=move |event| name.set(event_target_value(&event))
            />
            <button type="submit">"Add class"</button>
        </form>
        {when(move || !classes.read().is_empty(), advice)}
    };
    card("Teach", body.into_any())
}
