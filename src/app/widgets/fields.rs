//! Lists, boxes and sliders that set a value.

use crate::platform::reactive::effect;
use leptos::ev;
use leptos::prelude::*;
use std::ops::RangeInclusive;
use std::str::FromStr;
use textonic::{Result, error};

pub fn field(label: &'static str, control: AnyView) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            {control}
        </label>
    }
    .into_any()
}

/// A drop-down list of (value, name) options.
pub fn choice<T: PartialEq + Clone + Send + Sync + 'static>(
    label: &'static str,
    options: impl IntoIterator<Item = (T, impl Into<String>)>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + 'static,
) -> AnyView {
    field(label, bare_choice(label, options, chosen, choose))
}

/// A drop-down list whose label is for screen readers only.
pub fn bare_choice<T: PartialEq + Clone + Send + Sync + 'static>(
    label: impl Into<String>,
    options: impl IntoIterator<Item = (T, impl Into<String>)>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + 'static,
) -> AnyView {
    let (values, names): (Vec<T>, Vec<String>) = options.into_iter().map(|(value, name)| (value, name.into())).unzip();
    let known = values.clone();
    let chosen_index = move || {
        let chosen = chosen();
        known.iter().position(|value| *value == chosen)
    };
    select(label.into(), names, Box::new(chosen_index), Box::new(move |index| choose(values[index].clone())))
}

fn select(
    label: String,
    names: Vec<String>,
    chosen: Box<dyn Fn() -> Option<usize> + Send + Sync>,
    choose: Box<dyn Fn(usize)>,
) -> AnyView {
    let chosen = Memo::new(move |_| chosen());
    let changed = move |event: ev::Event| {
        let select = event_target::<web_sys::HtmlSelectElement>(&event);
        choose(select.selected_index().max(0) as usize);
        // A choice that was refused springs back.
        if let Some(index) = chosen.get_untracked() {
            select.set_selected_index(index as i32);
        }
    };
    let option = |(index, name)| view! { <option prop:selected=move || chosen.get() == Some(index)>{name}</option> };
    view! {
        <select aria-label=label on:change=changed>
            {names.into_iter().enumerate().map(option).collect_view()}
        </select>
    }
    .into_any()
}

/// A box for text, which `take` may refuse with a reason that is shown beside it.
pub fn text_box(
    label: &'static str,
    hint: &'static str,
    text: impl Fn() -> String + Send + Sync + 'static,
    take: impl Fn(&str) -> Result<()> + 'static,
) -> AnyView {
    boxed_text_box(label, hint, Signal::derive(text), Box::new(take))
}

type TakeText = Box<dyn Fn(&str) -> Result<()>>;

fn boxed_text_box(label: &'static str, hint: &'static str, text: Signal<String>, take: TakeText) -> AnyView {
    let refusal = RwSignal::new(None::<String>);
    // The refused text leaves the box whenever the value is put back into it.
    effect(move || text.with(|_| refusal.set(None)));
    let changed = move |event| {
        // Browsers report a change also when a box with the focus is taken off the page.
        if !refusal.is_disposed() {
            refusal.set(take(event_target_value(&event).trim()).err().map(|error| error.to_string()));
        }
    };
    // Leaving the box would enter what is in it.
    let cancel = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" {
            event_target::<web_sys::HtmlInputElement>(&event).set_value(&text.get_untracked());
            refusal.set(None);
        }
    };
    let alert = |reason: String| {
        view! {
            <small class="fault" role="alert">
                {reason}
            </small>
        }
    };
    let input = view! {
        <input
            type="text"
            spellcheck="false"
            placeholder=hint
            prop:value=text
            aria-invalid=move || refusal.read().is_some().to_string()
            on:change=changed
            on:keydown=cancel
        />
        {move || refusal.get().map(alert)}
    };
    field(label, input.into_any())
}

/// A box for a number. Left empty it stands for `None`, which `hint` explains.
pub fn number<T: FromStr + ToString>(
    label: &'static str,
    hint: &'static str,
    value: impl Fn() -> Option<T> + Send + Sync + 'static,
    take: impl Fn(Option<T>) -> Result<()> + 'static,
) -> AnyView {
    let text = move || value().map_or(String::new(), |value| value.to_string());
    let take_text = move |text: &str| {
        if text.is_empty() {
            return take(None);
        }
        // "inf" and "NaN" parse as floats, and no setting can be either.
        let is_finite = text.parse().is_ok_and(f32::is_finite);
        let number = text.parse().ok().filter(|_| is_finite);
        take(Some(number.ok_or_else(|| error!("\"{text}\" is not a number that fits here"))?))
    };
    text_box(label, hint, text, take_text)
}

pub fn checkbox(
    label: impl Into<String>,
    is_on: impl Fn() -> bool + Send + Sync + 'static,
    set: impl Fn(bool) + 'static,
) -> AnyView {
    marked_checkbox(label.into().into_any(), is_on, set)
}

/// One whose label is more than text.
pub fn marked_checkbox(
    label: AnyView,
    is_on: impl Fn() -> bool + Send + Sync + 'static,
    set: impl Fn(bool) + 'static,
) -> AnyView {
    boxed_checkbox(label, Box::new(is_on), Box::new(set))
}

fn boxed_checkbox(label: AnyView, is_on: Box<dyn Fn() -> bool + Send + Sync>, set: Box<dyn Fn(bool)>) -> AnyView {
    let is_on = Memo::new(move |_| is_on());
    let changed = move |event: ev::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        set(input.checked());
        // A change that was refused springs back.
        if let Some(is_on) = is_on.try_get_untracked() {
            input.set_checked(is_on);
        }
    };
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=is_on on:change=changed />
            {label}
        </label>
    }
    .into_any()
}

/// A checkbox for whether `member` is in the set.
pub fn member_checkbox<T: Copy + Eq + std::hash::Hash + Send + Sync + 'static>(
    label: impl Into<String>,
    set: RwSignal<std::collections::HashSet<T>>,
    member: T,
) -> AnyView {
    let change = move |is_on| {
        if is_on {
            set.write().insert(member);
        } else {
            set.write().remove(&member);
        }
    };
    checkbox(label, move || set.read().contains(&member), change)
}

/// `words` gives the value with its unit.
pub fn slider(
    label: &'static str,
    range: RangeInclusive<f32>,
    step: f32,
    value: RwSignal<f32>,
    words: impl Fn(f32) -> String + Send + Sync + 'static,
) -> AnyView {
    let (min, max) = range.into_inner();
    let words = Memo::new(move |_| words(value.get()));
    let moved = move |event| value.set(event_target_value(&event).parse().unwrap_or(min));
    view! {
        <label class="slider">
            <span>{label}</span>
            <input
                type="range"
                aria-label=label
                aria-valuetext=words
                min=min
                max=max
                step=step
                prop:value=value
                on:input=moved
            />
            <span class="value">{words}</span>
        </label>
    }
    .into_any()
}
