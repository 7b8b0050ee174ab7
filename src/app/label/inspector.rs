//! The patch inspector: what the map sees in one sample.

use crate::draw::pane::{self, Transform};
use crate::draw::pen::{self, Pen, Surface, rgba};
use crate::pipeline::{labels, library};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, pool};
use crate::state::app;
use crate::store::originals;
use crate::widgets::{self, hint};
use leptos::prelude::*;
use textonic::features::inspection::PixelCode;
use textonic::jobs::preview::{Inspect, Inspected};
use textonic::math::Random;

pub fn dialog() -> AnyView {
    let Some(sample) = app().focused.get() else {
        return widgets::dialog("Inspector", "narrow", hint("Click a sample first."));
    };
    let labelled = app().labels.read()[sample as usize].map(|label| label.class);
    let class = labelled.or_else(|| Some(app().predictions.get()?[sample as usize].class));
    let inspected = RwSignal::new(None);
    activity::start("Inspecting", async move |_| {
        let library = library::ready()?;
        let mut attachments = Attachments::default();
        let kin = Random::new(0)
            .choose(&labels::samples_where(|label| class.is_some() && label.map(|label| label.class) == class), 500);
        let store = library.store(&mut attachments);
        let original = originals::attach(library.image_of(sample), &mut attachments)?;
        let job = Inspect {
            store,
            original,
            patch_ref: library.sample_index.patch_ref(sample),
            kin: library.sample_index.patch_refs(&kin),
        };
        inspected.try_set(Some(pool::run(job, attachments, None).await?.0));
        Ok(())
    });
    let body = move |inspected: Option<Inspected>| {
        inspected
            .map_or_else(|| hint("Looking…"), |inspected| report(inspected, class.map(|class| app().class_name(class))))
    };
    widgets::dialog("What the map sees", "wide", widgets::switch(move || inspected.get(), body))
}

fn draw_ring(pen: &Pen, seen: &Inspected, [x, y]: [usize; 2]) {
    let margin = seen.window.margin;
    let side = 2 * seen.window.margin + 1;
    let pixels: Vec<_> = itertools::iproduct!(0..side, 0..side)
        .map(|(dy, dx)| rgba([seen.window.grey.at(x + dx, y + dy); 3], 255))
        .collect();
    let transform =
        Transform::fitting([-0.5 - margin as f64, -0.5 - margin as f64, side as f64, side as f64], pen.size, 0.0);
    pen.picture(&pen::sprite(&pixels, side), [0.0, 0.0, pen.size[0], pen.size[1]], false);
    let code = seen.window.codes.at(x, y).pattern;
    let radius = (transform.scale * 0.3).clamp(6.0, 12.0);
    for (bit, offset) in seen.window.offsets.iter().enumerate() {
        let at = transform.to_screen(offset.map(f64::from));
        let is_set = code >> bit & 1 == 1;
        pen.circle(at, radius);
        pen.fill_with(if is_set { "#fff" } else { "#000" }, 1.0);
        pen.stroke_with("#888", 1.0);
        pen.text(if is_set { "1" } else { "0" }, at, 1.3 * radius, if is_set { "#000" } else { "#fff" });
    }
    pen.circle(transform.to_screen([0.0; 2]), radius / 2.0);
    pen.fill_with("#ff4870", 1.0);
}

fn draw_features(pen: &Pen, seen: &Inspected) {
    let all = || seen.features.iter().chain(seen.kin_features.iter().flatten());
    // Scene features span very different sizes, which a signed root brings into one picture.
    let is_mixed = all().any(|&value| !(0.0..=1.0).contains(&value));
    let shown = |value: f32| f64::from(if is_mixed { value.abs().sqrt().copysign(value) } else { value });
    let (low, high) =
        all().fold((0.0_f64, 1e-9_f64), |(low, high), &value| (low.min(shown(value)), high.max(shown(value))));
    let width = pen.size[0] / seen.features.len() as f64;
    let y = |value: f32| 2.0 + (pen.size[1] - 4.0) * (high - shown(value)) / (high - low);
    pen.begin_path();
    seen.features
        .iter()
        .enumerate()
        .for_each(|(bin, &value)| pen.rect(bin as f64 * width, y(0.0), (0.8 * width).max(0.7), y(value) - y(0.0)));
    pen.fill_with(&pen.theme("--accent"), 0.85);
    pen.begin_path();
    seen.kin_features
        .iter()
        .flatten()
        .enumerate()
        .for_each(|(bin, &value)| pen.line_to((bin as f64 + 0.4) * width, y(value)));
    pen.stroke_with(&pen.theme("--second"), 1.5);
}

fn report(seen: Inspected, class: Option<String>) -> AnyView {
    let side = seen.window.codes.width;
    let has_kin = seen.kin_features.is_some();
    let ring = seen.window.ring.clone();
    let seen = StoredValue::new(seen);
    let pixel = RwSignal::new(side / 2 * side + side / 2);
    let at = move || [pixel.get() % side, pixel.get() / side];
    let picture = move |label: &'static str, colour: fn(&Inspected, usize, usize) -> [u8; 3]| {
        let surface = Surface::new();
        surface.draw(move |pen| {
            let pixels: Vec<_> = itertools::iproduct!(0..side, 0..side)
                .map(|(y, x)| rgba(colour(&seen.read_value(), x, y), 255))
                .collect();
            let cell = pen.size[0] / side as f64;
            let [x, y] = at();
            pen.picture(&pen::sprite(&pixels, side), [0.0, 0.0, pen.size[0], pen.size[1]], false);
            pen.frame([x as f64 * cell, y as f64 * cell, cell, cell]);
            pen.outline(1.5);
        });
        let point = move |event: leptos::ev::PointerEvent| {
            let [x, y] = [event.offset_x(), event.offset_y()].map(|along| {
                ((f64::from(along) * side as f64 / surface.size.get_untracked()[0]) as usize).min(side - 1)
            });
            pixel.set(y * side + x);
        };
        let on_key = move |event: leptos::ev::KeyboardEvent| {
            if let Some(step) = pane::arrow(&event.key()) {
                event.prevent_default();
                pixel.update(|pixel| *pixel = pane::stepped(*pixel, step, side, side));
            }
        };
        view! {
            <figure>
                <canvas
                    tabindex="0"
                    role="application"
                    aria-label=label
                    node_ref=surface.node
                    on:pointermove=point
                    on:pointerdown=point
                    on:keydown=on_key
                ></canvas>
                <figcaption>{label}</figcaption>
            </figure>
        }
    };
    let ring_surface = Surface::new();
    let bars = Surface::new();
    ring_surface.draw(move |pen| draw_ring(pen, &seen.read_value(), at()));
    bars.draw(move |pen| draw_features(pen, &seen.read_value()));
    let bits = move || {
        let seen = seen.read_value();
        let [x, y] = at();
        let PixelCode { pattern: code, bin } = seen.window.codes.at(x, y);
        format!("{ring}: code {code:0width$b}, bin {bin}", width = seen.window.offsets.len())
    };
    let caption = class.filter(|_| has_kin).map_or("This sample's features.".into(), |class| {
        format!("This sample's features as bars, and the mean of \"{class}\" as a line.")
    });
    view! {
        <div class="inspector">
            {picture("The pixels. Point at one.", |seen, x, y| [seen.window.grey.at(x + seen.window.margin, y + seen.window.margin); 3])}
            <figure>
                <canvas role="img" aria-label="The ring of neighbours" node_ref=ring_surface.node></canvas>
                <figcaption data-testid="code">{bits}</figcaption>
            </figure>
            {picture(
                "The bin at each pixel, from dark to bright",
                |seen, x, y| pen::ramp(f32::from(seen.window.codes.at(x, y).bin) / (seen.window.bins - 1) as f32),
            )} <figure class="bars">
                <canvas role="img" aria-label="The features" node_ref=bars.node></canvas>
                <figcaption>{caption}</figcaption>
            </figure>
        </div>
        {hint(
            "A neighbour on the ring gives a 1 if it is at least as bright as the centre. How often each pattern \
             occurs describes the texture.",
        )}
        {(!app().settings.read_untracked().config.spec().blocks().are_histograms())
            .then(|| hint(
                "These features hold more than such counts: colour, contrast or gradients, on scales of their own.",
            ))}
    }
    .into_any()
}
