//! The last minutes of verdicts, and the frames that raised alarms.

use super::state::use_tab;
use crate::draw::geometry::Area;
use crate::draw::pen::{HIGHLIGHT, Pen};
use crate::draw::surface::Surface;
use crate::exports::project_file;
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::project::use_project;
use crate::store::live_log::Alarm;
use crate::widgets::{button, css, each, hint, switch};
use leptos::prelude::*;
use textonic::labels::Class;
use textonic::learn::monitor::{Reading, Timeline};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Url;

/// Stretches overlap by this many pixels, so that no seam shows between them.
const OVERLAP: f64 = 0.3;
const TICKS: u32 = 4;

pub fn colour_of(reading: Reading, classes: &[Class]) -> [u8; 3] {
    reading.class.and_then(|index| classes.get(index)).map_or(HIGHLIGHT, |class| class.colour)
}

/// The newest at the right edge.
fn draw_readings(pen: &Pen, readings: &[Reading], classes: &[Class]) {
    let [width, height] = pen.size;
    let step = width / Timeline::CAPACITY as f64;
    let mut x = width - step * readings.len() as f64;
    for stretch in readings.chunk_by(|a, b| a.class == b.class) {
        let class = stretch[0].class;
        let width = step * stretch.len() as f64;
        // Unknown stretches are half as tall, so that colour is not their only mark.
        pen.rectangle(Area {
            x,
            y: 0.0,
            width: width + OVERLAP,
            height: if class.is_none() { height / 2.0 } else { height },
        });
        pen.fill_with(&css(colour_of(stretch[0], classes)), 1.0);
        x += width;
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let surface = Surface::new();
    surface.draw(move |pen| {
        let readings = tab.with_timeline(|timeline| Vec::from(timeline.readings().clone()));
        draw_readings(pen, &readings, &tab.classes.read());
    });
    let seconds = Timeline::CAPACITY as f64 * Timeline::TICK / 1000.0;
    let tick = |step: u32| {
        if step == 0 { "now".into() } else { format!("−{:.0} s", seconds * f64::from(step) / f64::from(TICKS)) }
    };
    let ticks = (0..=TICKS).rev().map(|step| view! { <li>{tick(step)}</li> }).collect_view();
    let clear = move || {
        if browser::confirm("Delete the log and the alarms' frames? This cannot be undone.") {
            project.live_log.clear();
        }
    };
    view! {
        <section class="panel" aria-label="Timeline">
            <div class="toolbar">
                <h2>"Timeline"</h2>
                <span class="spacer"></span>
                {button("Download the log", move || project_file::live_log(project))}
                {button("Clear it", clear)}
            </div>
            <canvas class="timeline" role="img" aria-label="The class over time" node_ref=surface.node></canvas>
            <ol class="time-axis" aria-hidden="true">
                {ticks}
            </ol>
            {alarms()}
        </section>
    }
    .into_any()
}

/// It lasts as long as the view that is being built.
pub fn address_of(file: &Slice) -> String {
    let address = Url::create_object_url_with_blob(&file.blob).unwrap_throw();
    let to_revoke = address.clone();
    on_cleanup(move || Url::revoke_object_url(&to_revoke).unwrap_throw());
    address
}

fn alarm_tile(Alarm { time, png }: Alarm) -> AnyView {
    let address = address_of(&png);
    let name = format!("alarm-{}.png", time.replace(':', "-"));
    let clock = String::from(js_sys::Date::new(&time.into()).to_locale_time_string("default"));
    let description = format!("The frame at {clock}");
    view! {
        <li>
            <a class="tile" href=address.clone() download=name>
                <img src=address.clone() alt=description />
            </a>
            <small>{clock}</small>
        </li>
    }
    .into_any()
}

/// The newest first. Its place is kept, so that the picture does not jump at the first.
fn alarms() -> AnyView {
    let alarms = use_project().live_log.alarms;
    let list = move |has_any| match has_any {
        true => view! { <ul data-testid="alarms">{each(move || alarms.get().into_iter().rev(), alarm_tile)}</ul> }
            .into_any(),
        false => hint("None so far. What the model does not know raises one, and its frame is kept here."),
    };
    view! {
        <div class="alarms">
            <h3>"Alarms"</h3>
            {switch(move || !alarms.read().is_empty(), list)}
        </div>
    }
    .into_any()
}
