//! What is only read: icons, tags, hints, figures and tables.

use super::colours::{css, text_colour_on};
use leptos::prelude::*;
use textonic::labels::{Class, IGNORED};
use textonic::learn::confusion::percent;
use textonic::learn::prediction::Prediction;

pub const UNKNOWN_COLOUR: [u8; 3] = [128, 134, 146];

pub fn swatch(colour: [u8; 3]) -> AnyView {
    view! { <span class="swatch" style:background=css(colour)></span> }.into_any()
}

/// A name with its colour.
pub fn tag(colour: [u8; 3], name: &str) -> AnyView {
    view! { <span class="tag">{swatch(colour)}<span>{name.to_owned()}</span></span> }.into_any()
}

pub fn class_tag(class: &Class) -> AnyView {
    tag(class.colour, &class.name)
}

/// What a model says of a sample, and its confidence. That would mislead for an unknown one, whose `class` is only the
/// nearest.
pub fn prediction_cells(prediction: Prediction, class: &Class) -> (AnyView, String) {
    if prediction.is_unknown {
        (tag(UNKNOWN_COLOUR, "Unknown"), format!("nearest: {}", class.name))
    } else {
        (class_tag(class), percent(Some(prediction.confidence)))
    }
}

pub fn icon(outline: &'static str) -> AnyView {
    view! {
        <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
            <path d=outline />
        </svg>
    }
    .into_any()
}

pub fn hint(text: impl Into<String>) -> AnyView {
    paragraph("hint", text.into())
}

/// Says what belongs in a place that is still empty.
pub fn placeholder(text: &str) -> AnyView {
    paragraph("placeholder", text.into())
}

fn paragraph(class: &'static str, text: String) -> AnyView {
    view! { <p class=class>{text}</p> }.into_any()
}

/// The key that stands for the class at this place in the list, in its colour.
pub fn class_key(index: usize, class: &Class) -> AnyView {
    let key = if class.id == IGNORED { Some("×".into()) } else { (index < 9).then(|| (index + 1).to_string()) };
    view! {
        <kbd style:background=css(class.colour) style:color=text_colour_on(class.colour)>
            {key}
        </kbd>
    }
    .into_any()
}

/// A large number with what it is beneath.
pub fn figure(value: String, caption: impl Into<String>) -> AnyView {
    view! {
        <div class="figure">
            <strong>{value}</strong>
            <span>{caption.into()}</span>
        </div>
    }
    .into_any()
}

/// Each class's share of the bar's length, side by side.
pub fn stacked_bar(classes: &[Class], shares: impl Iterator<Item = f64>) -> AnyView {
    let part = |(class, share): (&Class, f64)| {
        view! {
            <span
                title=class.name.clone()
                style:background=css(class.colour)
                style:width=format!("{:.2}%", 100.0 * share)
            ></span>
        }
    };
    let parts = classes.iter().zip(shares).filter(|&(_, share)| share > 0.0).map(part).collect_view();
    view! {
        <div class="stacked" aria-hidden="true">
            {parts}
        </div>
    }
    .into_any()
}

/// A table whose first column names its rows. It scrolls sideways where it must.
pub fn table(label: &'static str, head: Vec<AnyView>, rows: Vec<Vec<AnyView>>) -> AnyView {
    let row = |mut cells: Vec<AnyView>| {
        let first = cells.remove(0);
        view! {
            <tr>
                <th scope="row">{first}</th>
                {cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}
            </tr>
        }
    };
    view! {
        <div class="table" tabindex="0" role="group" aria-label=label>
            <table>
                <thead>
                    <tr>{head.into_iter().map(|cell| view! { <th scope="col">{cell}</th> }).collect_view()}</tr>
                </thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

pub fn cells<T: ToString>(texts: impl IntoIterator<Item = T>) -> Vec<AnyView> {
    texts.into_iter().map(|text| text.to_string().into_any()).collect()
}
