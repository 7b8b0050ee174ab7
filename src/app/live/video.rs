//! The video with the result over it, the region of interest, and the controls of the source.

use super::state::{LiveTab, Phase, ShownStill, use_tab};
use super::timeline::{address_of, colour_of};
use super::{region, source};
use crate::draw::geometry::{Area, Transform};
use crate::draw::heat;
use crate::draw::pen::Scaling;
use crate::draw::sprite::{self, Rgba, TRANSPARENT, rgba};
use crate::draw::surface::Surface;
use crate::platform::browser;
use crate::platform::camera::Device;
use crate::platform::reactive::effect;
use crate::platform::tasks::SILENT;
use crate::platform::words::grouped;
use crate::project::use_project;
use crate::widgets::{Picker, bare_choice, button, checkbox, css, link, nothing, placeholder, slider, switch, when};
use leptos::ev::PointerEvent;
use leptos::html::Video;
use leptos::prelude::*;
use textonic::features::Scale;
use textonic::imaging::{Framing, Region};
use textonic::jobs::overlay::TINT_OPACITY;
use textonic::labels::Class;

const WHOLE_FRAME: Region = [0.0, 0.0, 1.0, 1.0];
const MIDDLE: Region = [0.25, 0.25, 0.75, 0.75];
/// A drag over a smaller share of the frame's side is a click.
const MIN_REGION_SIDE: f32 = 0.04;

fn part_of(frame: Area, region: Region) -> Area {
    let [left, top, right, bottom] = region.map(f64::from);
    Area {
        x: frame.x + left * frame.width,
        y: frame.y + top * frame.height,
        width: (right - left) * frame.width,
        height: (bottom - top) * frame.height,
    }
}

fn region_between([ax, ay]: [f32; 2], [bx, by]: [f32; 2]) -> Option<Region> {
    let is_large_enough = (ax - bx).abs() > MIN_REGION_SIDE && (ay - by).abs() > MIN_REGION_SIDE;
    is_large_enough.then_some([ax.min(bx), ay.min(by), ax.max(bx), ay.max(by)])
}

/// For each value of a mask.
fn tints(classes: &[Class]) -> Vec<Rgba> {
    let mut tints = vec![TRANSPARENT; usize::from(u8::MAX) + 1];
    for class in classes {
        tints[usize::from(class.id as u8)] = rgba(class.colour, TINT_OPACITY);
    }
    tints
}

fn overlay(tab: LiveTab) -> AnyView {
    let project = use_project();
    let surface = Surface::new();
    let on_screen = move || {
        let picture = Area::of_size(tab.source.picture_size.get()?.map(|side| side as f64));
        Some(Transform::fitting(picture, surface.size.get(), 0.0).area(picture))
    };
    // It takes effect when the pointer is let go, as one step to undo.
    let dragged = RwSignal::new(None);
    let tints = Memo::new(move |_| tints(&tab.classes.read()));
    // Without a mask there is nothing new to draw for each frame.
    let has_mask = Memo::new(move |_| tab.mask.read().is_some());
    let scratch = sprite::from_pixels(&[TRANSPARENT], 1);
    surface.draw(move |pen| {
        let Some(picture) = on_screen() else { return };
        let region = tab.framing().region;
        if has_mask.get()
            && let Some(mask) = &*tab.mask.read()
        {
            let pixels: Vec<Rgba> = tints.with(|tints| mask.data.iter().map(|&id| tints[usize::from(id)]).collect());
            sprite::repaint(&scratch, &pixels, mask.width);
            pen.picture(&scratch, part_of(picture, region.unwrap_or(WHOLE_FRAME)), Scaling::Blocky);
        }
        if let Some(inspection) = &*tab.inspection.read() {
            let seen = part_of(picture, region.unwrap_or(WHOLE_FRAME));
            let transform =
                Transform { scale: seen.width / inspection.grid.layout.width as f64, shift: [seen.x, seen.y] };
            heat::draw(pen, transform, inspection, &scratch);
            for flaw in &inspection.flaws {
                pen.rectangle(transform.area(flaw.rect));
                pen.outline(1.5);
            }
        }
        if let Some(region) = dragged.get().or(region) {
            pen.rectangle(part_of(picture, region));
            pen.outline(2.0);
        }
    });

    let in_frame = move |event: &PointerEvent| {
        let area = on_screen()?;
        let x = (f64::from(event.offset_x()) - area.x) / area.width;
        let y = (f64::from(event.offset_y()) - area.y) / area.height;
        Some([x, y].map(|share| share.clamp(0.0, 1.0) as f32))
    };
    let drag_start = StoredValue::new(None);
    let on_down = move |event: PointerEvent| {
        browser::capture_pointer(&event);
        drag_start.set_value(in_frame(&event));
    };
    let on_move = move |event: PointerEvent| {
        if let Some((start, end)) = drag_start.get_value().zip(in_frame(&event)) {
            dragged.set(region_between(start, end));
        }
    };
    let end_drag = move || {
        drag_start.set_value(None);
        dragged.write().take()
    };
    let on_up = move |_| {
        if let Some(region) = end_drag() {
            region::set_region(project, tab, Some(region));
        }
    };
    view! {
        <canvas
            data-testid="live-overlay"
            role="img"
            aria-label="The result over the video"
            node_ref=surface.node
            on:pointerdown=on_down
            on:pointermove=on_move
            on:pointerup=on_up
            on:pointercancel=move |_| _ = end_drag()
        ></canvas>
    }
    .into_any()
}

#[derive(Clone, PartialEq)]
struct Verdict {
    name: String,
    colour: [u8; 3],
}

fn verdict(tab: LiveTab) -> AnyView {
    let verdict = Memo::new(move |_| {
        let reading = tab.monitor.read().reading()?;
        let classes = tab.classes.read();
        Some(Verdict {
            name: tab.name_of(reading, &*tab.model.get()?, &classes)?,
            colour: colour_of(reading, &classes),
        })
    });
    view! {
        <p
            class="verdict"
            class:hidden=move || verdict.read().is_none()
            data-testid="verdict"
            aria-live="polite"
            style:border-color=move || verdict.get().map(|verdict| css(verdict.colour))
        >
            {move || verdict.get().map(|verdict| verdict.name)}
        </p>
    }
    .into_any()
}

/// Like the region, it takes effect when it is let go.
fn zoom_slider(tab: LiveTab) -> AnyView {
    let project = use_project();
    let zoom = RwSignal::new(1.0);
    effect(move || zoom.set(tab.saved_framing.get().zoom.unwrap_or(1.0)));
    let on_change = move |_| region::set_zoom(project, tab, zoom.get());
    view! { <div on:change=on_change>{slider("Scale", Framing::ZOOMS, 0.05, zoom, |zoom| format!("{zoom:.2}×"))}</div> }
        .into_any()
}

fn controls(tab: LiveTab, video: NodeRef<Video>) -> AnyView {
    let project = use_project();
    let state = tab.source;
    let start = move || {
        if let Some(video) = video.get() {
            source::start_camera(project, tab, &video);
        }
    };
    let power_button = move |phase| match phase {
        Phase::Off => view! {
            <button type="button" class="primary" data-testid="start-camera" on:click=move |_| start()>
                "Start the camera"
            </button>
        }
        .into_any(),
        Phase::Starting | Phase::On => button("Stop", move || source::stop(project, tab)),
    };
    let choose_camera = move |wish| {
        state.wish.set(wish);
        if state.phase.get() != Phase::Off {
            start();
        }
    };
    let camera_choice = move |devices: Vec<Device>| {
        let mut options: Vec<(String, String)> = devices.into_iter().map(|device| (device.id, device.name)).collect();
        if options.is_empty() {
            options = vec![("environment".into(), "Back camera".into()), ("user".into(), "Front camera".into())];
        }
        bare_choice("Camera", options, move || state.wish.get(), choose_camera)
    };
    let play = move |files| {
        if let Some(video) = video.get() {
            source::play(project, tab, video, files);
        }
    };
    let lock = move |is_locked| source::lock(project, tab, is_locked);
    let lock_box = move || checkbox("Lock exposure and focus", move || state.is_locked.get(), lock);
    let region_button = move |has_region| {
        if has_region {
            button("Whole frame", move || region::set_region(project, tab, None))
        } else {
            button("Middle only", move || region::set_region(project, tab, Some(MIDDLE)))
        }
    };
    let can_zoom = move || tab.model.read().is_some() && tab.config.read().scale == Scale::Native;
    let file_picker = Picker::files("Play a video, or images one after the other").test_id("open-video");
    view! {
        <div class="toolbar">
            {switch(move || state.phase.get(), power_button)} {switch(move || state.devices.get(), camera_choice)}
            {file_picker.view("Play files", play)} <span class="spacer"></span>
            {when(move || state.can_lock.get(), lock_box)}
            {switch(move || tab.saved_framing.get().region.is_some(), region_button)}
            {when(
                move || !tab.finds_defects(),
                move || slider("Smoothing", 0.0..=2.0, 0.1, tab.smoothing_seconds, |seconds| format!("{seconds:.1} s")),
            )} {when(can_zoom, move || zoom_slider(tab))}
        </div>
    }
    .into_any()
}

fn message(phase: Phase, error: Option<String>, play_belt: impl Fn() + 'static) -> AnyView {
    match (phase, error) {
        (_, Some(error)) => view! {
            <p class="placeholder fault" role="alert">
                {error}
            </p>
        }
        .into_any(),
        (Phase::Off, None) => view! {
            <div class="placeholder">
                <p>"Start the camera, or play a video or some images. No picture leaves this browser."</p>
                {link("No camera? Play the example belt", play_belt)}
            </div>
        }
        .into_any(),
        (Phase::Starting, None) => placeholder("Waiting for the camera…"),
        (Phase::On, None) => nothing(),
    }
}

fn still_view(ShownStill { still, jpeg }: ShownStill) -> AnyView {
    let name = still.name;
    view! {
        <img src=address_of(&jpeg) alt="" />
        <p class="caption">{name}</p>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let video = NodeRef::<Video>::new();
    let on_resize = move |_| {
        if let Some(video) = video.try_get_untracked().flatten().filter(|video| video.video_width() > 0) {
            let size = [video.video_width(), video.video_height()].map(|side| side as usize);
            project.tasks.start(SILENT, async move |_| region::note_size(project, tab, size).await);
        }
    };
    let pace = move || {
        let pace = tab.pace.get()?;
        Some(format!(" · {:.0} a second · {:.0} ms from capture to result", pace.frames_per_second, pace.latency))
    };
    let advice = Memo::new(move |_| {
        if tab.saved_framing.get().region.is_some() && tab.framing().region.is_none() {
            "Classified whole: the region was set on pictures of another size."
        } else {
            "Drag on the picture to look at a part of it."
        }
    });
    let play_belt = move || {
        if let Some(video) = video.get() {
            source::start_belt(project, tab, &video);
        }
    };
    effect(move || {
        if project.view.wants_belt.get()
            && video.read().is_some()
            && tab.model.read().is_some()
            && !project.tasks.is_busy()
        {
            project.view.wants_belt.set(false);
            untrack(play_belt);
        }
    });
    let state = move || (tab.source.phase.get(), tab.source.error.get());
    view! {
        <section class="panel" aria-label="Camera">
            {controls(tab, video)}
            <div class="stage video">
                <video node_ref=video muted playsinline aria-hidden="true" on:resize=on_resize></video>
                {switch(move || tab.source.still.get(), |still| still.map_or_else(nothing, still_view))}
                {overlay(tab)}
                {verdict(tab)}
                {switch(state, move |(phase, error)| message(phase, error, play_belt))}
            </div>
            <p class="legend">
                <span>
                    <span data-testid="frames-classified">{move || grouped(tab.monitor.read().frames_observed())}</span>
                    " frames classified"
                    <span data-testid="pace">{pace}</span>
                </span>
                <span class="spacer"></span>
                <span>{advice}</span>
            </p>
        </section>
    }
    .into_any()
}
