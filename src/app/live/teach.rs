//! Teaching from the camera: frames become ordinary project images, each recording a group.

use super::camera::{Frame, Phase, camera};
use super::live;
use crate::import::{self, Incoming, Terms};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, browser, notices, pool, shared};
use crate::state::app;
use crate::store::projects;
use crate::widgets::{self, card, counted, hint};
use leptos::ev;
use leptos::prelude::*;
use textonic::features::{FeatureConfig, Scale};
use textonic::jobs::importing::KeepFrame;
use textonic::labels::{Class, ClassId};

const FRAME_MILLISECONDS: f64 = 160.0;
/// A long recording is added in parts, so that little is ever unsaved.
const FRAMES_PER_PART: usize = 30;

#[derive(Clone)]
struct Recording {
    class: ClassId,
    name: String,
    frames: Vec<Incoming>,
    taken: usize,
    /// When the last frame was taken.
    last: f64,
    /// It ends as soon as it has a frame.
    is_ending: bool,
}

#[derive(Clone, Copy, Default)]
struct Teaching {
    recording: RwSignal<Option<Recording>>,
    is_encoding: StoredValue<bool>,
}

shared!(fn teaching() -> Teaching);

fn record(class: ClassId, is_ending: bool) {
    if camera().phase.get_untracked() != Phase::On {
        return notices::tell("Start the camera first.");
    }
    let name = String::from(js_sys::Date::new_0().to_iso_string()).replace([':', '.'], "-");
    teaching().recording.update(|recording| {
        recording.get_or_insert(Recording { class, name, frames: Vec::new(), taken: 0, last: f64::MIN, is_ending });
    });
}

/// Saves the next frame as an example of the class at that place in the list.
pub fn correct(index: usize) {
    match (app().classes.read_untracked().get(index), live().opened.read_untracked().is_some()) {
        (_, true) => notices::tell("A model file cannot be taught. Close it to teach this project's model."),
        (Some(class), false) => record(class.id, true),
        (None, false) => {}
    }
}

fn release() {
    teaching().recording.write().iter_mut().for_each(|recording| recording.is_ending = true);
    settle();
}

pub fn stop_recording() {
    if !teaching().is_encoding.get_value() {
        teaching().recording.update(|recording| *recording = recording.take().filter(|recording| recording.taken > 0));
    }
    release();
}

/// Takes the frame if a recording wants it, and otherwise hands it back.
pub fn offer(frame: Frame) -> Option<Frame> {
    let is_due = teaching()
        .recording
        .read_untracked()
        .as_ref()
        .is_some_and(|recording| browser::now() - recording.last >= FRAME_MILLISECONDS);
    if !is_due || std::mem::replace(&mut *teaching().is_encoding.write_value(), true) {
        return Some(frame);
    }
    teaching()
        .recording
        .write()
        .iter_mut()
        .for_each(|recording| (recording.last, recording.taken) = (browser::now(), recording.taken + 1));
    activity::start("", async |_| {
        let kept = pool::run(KeepFrame(untrack(super::framing)), Attachments::with_frame(frame.into()), None).await;
        teaching().is_encoding.set_value(false);
        if let (Some(recording), Ok((_, png))) = (teaching().recording.write().as_mut(), &kept) {
            let name = format!("camera/{}/{:04}.png", recording.name, recording.taken);
            recording.frames.push(Incoming {
                name,
                bytes: png.clone(),
                modified: Some((js_sys::Date::now() / 1000.0) as i64),
            });
        }
        settle();
        kept.map(drop)
    });
    None
}

/// Adds the frames to the project once the recording has ended, or has enough for a part.
fn settle() {
    let is_ripe =
        |recording: &Recording| recording.is_ending && recording.taken > 0 || recording.frames.len() >= FRAMES_PER_PART;
    let Some(recording) = teaching()
        .recording
        .get_untracked()
        .filter(|recording| is_ripe(recording) && !teaching().is_encoding.get_value())
    else {
        return;
    };
    teaching().recording.set((!recording.is_ending).then(|| Recording { frames: Vec::new(), ..recording.clone() }));
    // Fitted to one size, so that the model also serves a camera of another resolution.
    let terms = Terms {
        config: Some(FeatureConfig { scale: Scale::Fit(400), ..FeatureConfig::default() }),
        label: Some(recording.class),
        group: Some(recording.name),
    };
    projects::suggest_name("Camera");
    activity::start("Adding the frames", async move |task| import::add(task, recording.frames, terms).await);
}

fn row((index, class): (usize, Class)) -> AnyView {
    let id = class.id;
    let recorded = move || {
        teaching().recording.read().as_ref().filter(|recording| recording.class == id).map(|recording| recording.taken)
    };
    let count =
        move || counted(app().labels.read().iter().flatten().filter(|label| label.class == id).count(), app().noun());
    let on_down = move |event: ev::PointerEvent| {
        event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id()).unwrap_or_default();
        record(id, false);
    };
    // Pressing one button blurs the one that was pressed before, which must not end the new recording.
    let let_go = move || {
        if untrack(recorded).is_some() {
            release();
        }
    };
    let is_hold = |event: &ev::KeyboardEvent| matches!(event.key().as_str(), " " | "Enter");
    view! {
        <li>
            {widgets::class_key(index, &class)} <div>
                <strong>{class.name.clone()}</strong>
                <small>{count}</small>
            </div>
            <button
                type="button"
                class="record"
                aria-label=format!("Hold to record {}", class.name)
                aria-pressed=move || recorded().is_some().to_string()
                on:pointerdown=on_down
                on:pointerup=|_| release()
                on:pointercancel=|_| release()
                on:blur=move |_| let_go()
                on:contextmenu=|event| event.prevent_default()
                on:keydown=move |event| {
                    if is_hold(&event) && !event.repeat() {
                        record(id, false);
                    }
                }
                on:keyup=move |event| {
                    if is_hold(&event) {
                        release();
                    }
                }
            >
                {move || recorded().map_or("Hold to record".into(), |count| format!("Recording {count}"))}
            </button>
        </li>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let name = RwSignal::new(String::new());
    let create = move |event: ev::SubmitEvent| {
        event.prevent_default();
        app().selection.set(Default::default());
        crate::actions::create_class(&std::mem::take(&mut *name.write()));
    };
    card(
        "Teach",
        view! {
            <ul class="rows">{widgets::each(|| app().classes.get().into_iter().enumerate(), row)}</ul>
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
            {widgets::when(
                || !app().classes.read().is_empty(),
                || hint(
                    "Move the material while you record, and record each twice. When a verdict is wrong, press the \
                     right class's number.",
                ),
            )}
        }
        .into_any(),
    )
}
