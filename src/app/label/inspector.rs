//! The patch inspector: what the map sees in one sample.

use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::{HIGHLIGHT, Pen, Scaling, ramp};
use crate::draw::sprite::{self, rgba};
use crate::draw::surface::Surface;
use crate::parts::dialog::dialog;
use crate::platform::blobs::Attachments;
use crate::platform::keyboard;
use crate::project::{OpenProject, use_project};
use crate::widgets::{DialogStyle, css, hint, switch};
use itertools::iproduct;
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::features::inspection::{Inspection, PixelCode};
use textonic::jobs::preview::{Inspect, Inspected};
use textonic::labels::ClassId;
use textonic::math::Random;

/// The mean of a class is taken over at most this many of its samples.
const MAX_CLASS_SAMPLES: usize = 500;

pub fn view() -> AnyView {
    let project = use_project();
    let Some(sample) = project.focused.get() else {
        return dialog("Inspector", DialogStyle::Narrow, hint("Click a sample first."));
    };
    let labelled = project.labels.shown().of(sample).map(|label| label.class);
    let class = labelled.or_else(|| Some(project.predictions.of(sample)?.class));
    let inspected = RwSignal::new(None);
    project.tasks.start("Inspecting", async move |_| {
        // The dialog may have been closed meanwhile.
        inspected.try_set(Some(Arc::new(inspect(project, sample, class).await?)));
        Ok(())
    });
    let body = move |inspected: Option<Arc<Inspected>>| match inspected {
        Some(inspected) => report(inspected, class),
        None => hint("Looking…"),
    };
    dialog("What the map sees", DialogStyle::Wide, switch(move || inspected.get(), body))
}

async fn inspect(project: OpenProject, sample: u32, class: Option<ClassId>) -> Result<Inspected> {
    let (library, labels) = project.labelled_library().await?;
    let of_class = class.map(|class| labels.samples_of(class)).unwrap_or_default();
    let mut attachments = Attachments::default();
    let job = Inspect {
        store: library.attach(&library.config, &mut attachments),
        original: project.document.attach_original(library.image_of(sample), &mut attachments)?,
        patch_ref: library.index.patch_ref(sample),
        kin: library.index.patch_refs(&Random::new(0).choose(&of_class, MAX_CLASS_SAMPLES)),
    };
    project.pool.run(job, attachments).await
}

/// Fills the canvas with a square of pixels.
fn draw_square(pen: &Pen, side: usize, colour: impl Fn(usize, usize) -> [u8; 3]) {
    let pixels: Vec<_> = iproduct!(0..side, 0..side).map(|(y, x)| rgba(colour(x, y), u8::MAX)).collect();
    pen.picture(&sprite::from_pixels(&pixels, side), pen.area(), Scaling::Blocky);
}

/// The pixels around one, and the bit that each neighbour on the ring gives.
fn draw_ring(pen: &Pen, seen: &Inspection, [x, y]: [usize; 2]) {
    let side = 2 * seen.margin + 1;
    draw_square(pen, side, |dx, dy| [seen.grey.at(x + dx, y + dy); 3]);
    let transform = Transform::fitting(Area::square_around([0.0; 2], side as f64), pen.size, 0.0);
    let code = seen.codes.at(x, y).pattern;
    let radius = (transform.scale * 0.3).clamp(6.0, 12.0);
    for (bit, offset) in seen.offsets.iter().enumerate() {
        let at = transform.to_screen(offset.map(f64::from));
        let (digit, fill, ink) = if code >> bit & 1 == 1 { ("1", "#fff", "#000") } else { ("0", "#000", "#fff") };
        pen.circle(at, radius);
        pen.fill_with(fill, 1.0);
        pen.stroke_with("#888", 1.0);
        pen.text(digit, at, 1.3 * radius, ink);
    }
    pen.circle(transform.to_screen([0.0; 2]), radius / 2.0);
    pen.fill_with(&css(HIGHLIGHT), 1.0);
}

/// The sample's features as bars, and its class's as a line.
fn draw_features(pen: &Pen, seen: &Inspected) {
    let class_mean = seen.kin_features.as_deref().unwrap_or_default();
    let all = || seen.features.iter().chain(class_mean).copied();
    // Scene features span very different sizes, which a signed root brings into one picture.
    let is_mixed = all().any(|value| !(0.0..=1.0).contains(&value));
    let shown = |value: f32| f64::from(if is_mixed { value.abs().sqrt().copysign(value) } else { value });
    let low = all().map(shown).fold(0.0, f64::min);
    let high = all().map(shown).fold(1e-9, f64::max);
    let y = |value: f32| 2.0 + (pen.size[1] - 4.0) * (high - shown(value)) / (high - low);
    let step = pen.size[0] / seen.features.len() as f64;

    pen.begin_path();
    for (bin, &value) in seen.features.iter().enumerate() {
        pen.rect(bin as f64 * step, y(0.0), (0.8 * step).max(0.7), y(value) - y(0.0));
    }
    pen.fill_with(&pen.theme("--accent"), 0.85);
    pen.line(class_mean.iter().enumerate().map(|(bin, &value)| [(bin as f64 + 0.4) * step, y(value)]));
    pen.stroke_with(&pen.theme("--second"), 1.5);
}

/// A square of pixels in which one is picked, by pointer or by keys.
fn pixel_picker(
    label: &'static str,
    side: usize,
    picked: RwSignal<[usize; 2]>,
    colour: impl Fn(usize, usize) -> [u8; 3] + 'static,
) -> AnyView {
    let surface = Surface::new();
    surface.draw(move |pen| {
        draw_square(pen, side, &colour);
        let cell = pen.size[0] / side as f64;
        pen.rectangle(Area::square_around(picked.get().map(|at| (at as f64 + 0.5) * cell), cell));
        pen.outline(1.5);
    });
    let on_pointer = move |event: PointerEvent| {
        let pixel = |offset: i32| ((f64::from(offset) * side as f64 / surface.size.get()[0]) as usize).min(side - 1);
        picked.set([pixel(event.offset_x()), pixel(event.offset_y())]);
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some(step) = keyboard::arrow(&event.key()) {
            event.prevent_default();
            let [x, y] = picked.get();
            let next = keyboard::stepped(y * side + x, step, side, side);
            picked.set([next % side, next / side]);
        }
    };
    view! {
        <figure>
            <canvas
                tabindex="0"
                role="application"
                aria-label=label
                node_ref=surface.node
                on:pointermove=on_pointer
                on:pointerdown=on_pointer
                on:keydown=on_key
            ></canvas>
            <figcaption>{label}</figcaption>
        </figure>
    }
    .into_any()
}

fn report(seen: Arc<Inspected>, class: Option<ClassId>) -> AnyView {
    let project = use_project();
    let side = seen.window.codes.width;
    let caption = match class.filter(|_| seen.kin_features.is_some()).map(|class| project.document.class_name(class)) {
        Some(class) => format!("This sample's features as bars, and the mean of \"{class}\" as a line."),
        None => "This sample's features.".into(),
    };
    let seen = StoredValue::new(seen);
    let picked = RwSignal::new([side / 2; 2]);
    let grey = move |x: usize, y: usize| {
        let window = &seen.read_value().window;
        [window.grey.at(x + window.margin, y + window.margin); 3]
    };
    let bin_colour = move |x, y| {
        let window = &seen.read_value().window;
        ramp(f32::from(window.codes.at(x, y).bin) / (window.bins - 1) as f32)
    };
    let ring = Surface::new();
    ring.draw(move |pen| draw_ring(pen, &seen.read_value().window, picked.get()));
    let bars = Surface::new();
    bars.draw(move |pen| draw_features(pen, &seen.read_value()));
    let bits = move || {
        let window = &seen.read_value().window;
        let [x, y] = picked.get();
        let PixelCode { pattern, bin } = window.codes.at(x, y);
        format!("{}: code {pattern:0width$b}, bin {bin}", window.ring, width = window.offsets.len())
    };
    let caveat = (!project.document.config.read().fast().spec().blocks().are_histograms()).then(|| {
        hint("These features hold more than such counts: colour, contrast or gradients, on scales of their own.")
    });
    view! {
        <div class="inspector">
            {pixel_picker("The pixels. Point at one.", side, picked, grey)} <figure>
                <canvas role="img" aria-label="The ring of neighbours" node_ref=ring.node></canvas>
                <figcaption data-testid="code">{bits}</figcaption>
            </figure> {pixel_picker("The bin at each pixel, from dark to bright", side, picked, bin_colour)}
            <figure class="bars">
                <canvas role="img" aria-label="The features" node_ref=bars.node></canvas>
                <figcaption>{caption}</figcaption>
            </figure>
        </div>
        {hint(
            "A neighbour on the ring gives a 1 if it is at least as bright as the centre. How often each pattern \
             occurs describes the texture.",
        )}
        {caveat}
    }
    .into_any()
}
