//! The video with the result over it, the region of interest, and the controls of the source.

use super::camera::{self, Phase, camera};
use super::frames::watch;
use super::{classes, live};
use crate::draw::pane::Transform;
use crate::draw::pen::{self, Area, Surface, rgba};
use crate::widgets::{self, button, css, grouped, picker, slider, switch, when};
use leptos::prelude::*;
use leptos::{ev, html};

fn overlay(video: NodeRef<html::Video>, shape: RwSignal<[f64; 2]>) -> AnyView {
    let surface = Surface::new();
    let anchor = StoredValue::new(None::<[f32; 2]>);
    let picture = move || -> Area {
        let whole = [0.0, 0.0, shape.get()[0], shape.get()[1]];
        Transform::fitting(whole, surface.size.get(), 0.0).area(whole)
    };
    let colours = Memo::new(|_| {
        classes().iter().fold(vec![[0; 4]; 256], |mut all, class| {
            all[usize::from(class.id as u8)] = rgba(class.colour, 120);
            all
        })
    });
    let scratch = pen::sprite(&[[0; 4]], 1);
    surface.draw(move |pen| {
        let [x, y, width, height] = picture();
        let region = live().region.get();
        let [left, top, right, bottom] = region.unwrap_or([0.0, 0.0, 1.0, 1.0]).map(f64::from);
        let area = [x + left * width, y + top * height, (right - left) * width, (bottom - top) * height];
        if let Some(mask) = watch().mask.read().as_ref() {
            colours.with(|colours| {
                pen::repaint(
                    &scratch,
                    &mask.data.iter().map(|&id| colours[usize::from(id)]).collect::<Vec<_>>(),
                    mask.width,
                )
            });
            pen.picture(&scratch, area, false);
        }
        if region.is_some() && camera().phase.get() == Phase::On {
            pen.frame(area);
            pen.outline(2.0);
        }
    });
    let spot = move |event: &ev::PointerEvent| {
        let [x, y, width, height] = untrack(picture);
        [(f64::from(event.offset_x()) - x) / width, (f64::from(event.offset_y()) - y) / height]
            .map(|share| share.clamp(0.0, 1.0) as f32)
    };
    let on_down = move |event: ev::PointerEvent| {
        event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id()).unwrap_or_default();
        anchor.set_value(
            video.get_untracked().filter(|_| camera().phase.get_untracked() == Phase::On).map(|_| spot(&event)),
        );
    };
    let on_move = move |event: ev::PointerEvent| {
        let (Some([ax, ay]), [bx, by]) = (anchor.get_value(), spot(&event)) else { return };
        live().region.set(
            Some([ax.min(bx), ay.min(by), ax.max(bx), ay.max(by)])
                .filter(|_| (ax - bx).abs() > 0.04 && (ay - by).abs() > 0.04),
        );
    };
    let on_up = move |_| anchor.set_value(None);
    view! {
        <canvas
            data-testid="live-overlay"
            role="img"
            aria-label="The result over the video"
            node_ref=surface.node
            on:pointerdown=on_down
            on:pointermove=on_move
            on:pointerup=on_up
            on:pointercancel=on_up
        ></canvas>
    }
    .into_any()
}

fn verdict() -> AnyView {
    let shown = Memo::new(|_| watch().reading.get().map(|reading| (reading.class, reading.is_unknown)));
    let words = move || {
        let (class, is_unknown) = shown.get()?;
        let class = classes().get(class).cloned()?;
        Some(if is_unknown { ("Unknown".into(), "#ff4870".into()) } else { (class.name, css(class.colour)) })
    };
    view! {
        <p
            class="verdict"
            class:hidden=move || words().is_none()
            data-testid="verdict"
            aria-live="polite"
            style:border-color=move || words().map(|words| words.1)
        >
            {move || words().map(|words| words.0)}
        </p>
    }
    .into_any()
}

fn controls(video: NodeRef<html::Video>) -> AnyView {
    let start = move || {
        if let Some(video) = video.get_untracked() {
            camera::start(&video);
        }
    };
    let switcher = move |phase| match phase {
        Phase::Off => view! {
            <button type="button" class="primary" data-testid="start-camera" on:click=move |_| start()>
                "Start the camera"
            </button>
        }
        .into_any(),
        Phase::Starting | Phase::On => button("Stop", camera::stop),
    };
    let cameras = move |known: Vec<(String, String)>| {
        let facing = [("environment", "Back camera"), ("user", "Front camera")]
            .map(|(wish, name)| (wish.to_owned(), name.to_owned()));
        let options = if known.is_empty() { facing.into() } else { known };
        widgets::bare_choice(
            "Camera",
            options,
            || camera().wish.get(),
            move |wish| {
                camera().wish.set(wish);
                if camera().phase.get_untracked() != Phase::Off {
                    start();
                }
            },
        )
    };
    let play = move |files: Vec<(String, web_sys::File)>| {
        if let Some(video) = video.get_untracked() {
            camera::play(&video, files);
        }
    };
    let region = |has_region| match has_region {
        true => button("Whole frame", || live().region.set(None)),
        false => button("Middle only", || live().region.set(Some([0.25, 0.25, 0.75, 0.75]))),
    };
    view! {
        <div class="toolbar">
            {switch(|| camera().phase.get(), switcher)}{switch(|| camera().cameras.get(), cameras)}
            {picker("Play files", "Play a video, or images one after the other", Some("open-video"), false, play)}
            <span class="spacer"></span>
            {when(
                || camera().can_lock.get(),
                || widgets::check("Lock exposure and focus", || camera().is_locked.get(), camera::lock),
            )} {switch(|| live().region.read().is_some(), region)}
            {slider("Smoothing", [0.0, 2.0, 0.1], live().smoothing)}
            {when(|| super::framing().zoom.is_some(), || slider("Scale", [0.1, 2.0, 0.05], live().zoom))}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let video = NodeRef::<html::Video>::new();
    let shape = RwSignal::new([16.0, 9.0]);
    let on_resize = move |_| {
        if let Some(video) = video.get_untracked().filter(|video| video.video_width() > 0) {
            shape.set([video.video_width(), video.video_height()].map(f64::from));
        }
    };
    let message = |(phase, error)| match (phase, error) {
        (_, Some::<String>(error)) => view! {
            <p class="placeholder fault" role="alert">
                {error}
            </p>
        }
        .into_any(),
        (Phase::Off, None) => {
            widgets::placeholder("Start the camera, or play a video or some images. No picture leaves this browser.")
        }
        (Phase::Starting, None) => widgets::placeholder("Waiting for the camera…"),
        (Phase::On, None) => ().into_any(),
    };
    let pace = || {
        watch().pace.get().map(|(rate, delay)| format!(" · {rate:.0} a second · {delay:.0} ms from capture to result"))
    };
    view! {
        <section class="panel" aria-label="Camera">
            {controls(video)}
            <div class="stage video">
                <video node_ref=video muted playsinline aria-hidden="true" on:resize=on_resize></video>
                {overlay(video, shape)}
                {verdict()}
                {switch(|| (camera().phase.get(), camera().error.get()), message)}
            </div>
            <p class="legend">
                <span>
                    <span data-testid="frames-classified">{|| grouped(watch().classified.get())}</span>
                    " frames classified"
                    <span data-testid="pace">{pace}</span>
                </span>
                <span class="spacer"></span>
                <span>"Drag on the picture to look at a part of it."</span>
            </p>
        </section>
    }
    .into_any()
}
