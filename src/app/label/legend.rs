//! What the colours on the map mean.

use super::state::{SomView, use_tab};
use crate::parts::colouring::{palette, sources, time_span};
use crate::project::{Colouring, OpenProject, use_project};
use crate::stages::maps::MapKind;
use crate::widgets::{nothing, switch, tag};
use leptos::prelude::*;
use textonic::exchange::names::file_name;

/// More would take the map's space.
const MAX_SOURCES: usize = 12;
/// A time beyond this, some 35,000 years, is damage, and JavaScript has no date for much more.
const MAX_SECONDS: i64 = 1 << 40;

#[derive(Clone, PartialEq)]
enum Legend {
    /// The list of classes is the legend.
    Classes,
    Note(&'static str),
    Scale {
        low: String,
        high: String,
    },
    Sources(Colouring, Vec<String>),
}

impl Legend {
    fn scale(low: impl Into<String>, high: impl Into<String>) -> Self {
        Self::Scale { low: low.into(), high: high.into() }
    }

    fn of(project: OpenProject, som_view: SomView) -> Self {
        match (project.view.map_kind.get(), som_view) {
            (MapKind::Som, SomView::UMatrix) => return Self::scale("Like its neighbours", "A border between clusters"),
            (MapKind::Som, SomView::Mixed) => return Self::scale("One class", "Labels of several classes"),
            _ => {}
        }
        match project.view.colouring.get() {
            Colouring::Prediction | Colouring::Confidence if project.predictions.shown.read().is_none() => {
                Self::Note("Label two classes to get predictions.")
            }
            Colouring::Label | Colouring::Prediction => Self::Classes,
            Colouring::Confidence => Self::scale("Unsure", "Sure"),
            Colouring::Time => match time_span(project) {
                Some((first, last)) if first > -MAX_SECONDS && last < MAX_SECONDS => {
                    Self::scale(date(first), date(last))
                }
                _ => Self::Note("The images do not say when they were taken."),
            },
            colouring @ (Colouring::Image | Colouring::Folder) => Self::Sources(colouring, sources(project, colouring)),
        }
    }
}

/// To the minute, in UTC.
fn date(seconds: i64) -> String {
    let iso = String::from(js_sys::Date::new(&(seconds as f64 * 1000.0).into()).to_iso_string());
    iso[.."YYYY-MM-DDTHH:MM".len()].replace('T', " ")
}

fn source_tags(colouring: Colouring, names: Vec<String>) -> AnyView {
    let palette = palette(use_project(), colouring);
    let source_tag =
        |(rank, name): (u16, &String)| tag(palette(rank), file_name(if name.is_empty() { "No folder" } else { name }));
    let more = (names.len() > MAX_SOURCES).then(|| format!("and {} more", names.len() - MAX_SOURCES));
    view! {
        {(0..).zip(&names).take(MAX_SOURCES).map(source_tag).collect_view()}
        {more}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let show = |legend| match legend {
        Legend::Classes => nothing(),
        Legend::Note(text) => text.into_any(),
        Legend::Scale { low, high } => view! {
            <span>{low}</span>
            <i class="ramp"></i>
            <span>{high}</span>
        }
        .into_any(),
        Legend::Sources(colouring, names) => source_tags(colouring, names),
    };
    view! { <div class="legend">{switch(move || Legend::of(project, tab.som_view.get()), show)}</div> }.into_any()
}
