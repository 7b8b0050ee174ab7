//! Lists, boxes and sliders that set a value.

use leptos::ev;
use leptos::prelude::*;
use textonic::text::decimal;

/// A drop-down list whose label is for screen readers only.
pub fn bare_choice<T: PartialEq + Clone + Send + Sync + 'static>(
    label: impl Into<String>,
    options: Vec<(T, impl Into<String>)>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + 'static,
) -> AnyView {
    let (values, names): (Vec<T>, Vec<String>) = options.into_iter().map(|(value, name)| (value, name.into())).unzip();
    let known = values.clone();
    list(
        label.into(),
        names,
        Signal::derive(move || known.iter().position(|value| *value == chosen())),
        Box::new(move |index| choose(values[index].clone())),
    )
}

fn list(label: String, names: Vec<String>, chosen: Signal<Option<usize>>, choose: Box<dyn Fn(usize)>) -> AnyView {
    let changed = move |event: ev::Event| {
        let select = event_target::<web_sys::HtmlSelectElement>(&event);
        choose(select.selected_index().max(0) as usize);
        // A choice that was refused springs back.
        if let Some(index) = chosen.try_get_untracked().flatten() {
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

pub fn field(label: &'static str, control: AnyView) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            {control}
        </label>
    }
    .into_any()
}

pub fn choice<T: PartialEq + Clone + Send + Sync + 'static>(
    label: &'static str,
    options: Vec<(T, impl Into<String>)>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + 'static,
) -> AnyView {
    field(label, bare_choice(label, options, chosen, choose))
}

type Taker = Box<dyn Fn(&str) -> textonic::Result<()>>;

/// A box for text, which `take` may refuse with a reason that is shown beside it.
pub fn entry(label: &'static str, hint: &'static str, shown: Signal<String>, take: Taker) -> AnyView {
    let error = RwSignal::new(None::<String>);
    let changed = move |event| {
        error.try_set(take(event_target_value(&event).trim()).err().map(|error| error.0));
    };
    let input = view! {
        <input
            type="text"
            spellcheck="false"
            placeholder=hint
            prop:value=shown
            aria-invalid=move || error.read().is_some().to_string()
            on:change=changed
        />
        {move || {
            error
                .get()
                .map(|error| {
                    view! {
                        <small class="fault" role="alert">
                            {error}
                        </small>
                    }
                })
        }}
    };
    field(label, input.into_any())
}

pub trait Number: ToString + Sized + 'static {
    fn read(text: &str) -> Option<Self>;
}

macro_rules! numbers {
    ($($kind:ty => $read:expr),*) => {$(
        impl Number for $kind {
            fn read(text: &str) -> Option<Self> {
                $read(text)
            }
        }
    )*};
}

numbers!(
    usize => |text| str::parse(text).ok(),
    u64 => |text| str::parse(text).ok(),
    f32 => |text| decimal(text).map(|number| number as f32).filter(|number| number.is_finite()),
    f64 => decimal
);

/// A box for a number. Left empty it stands for `None`, which `hint` explains.
pub fn number<T: Number>(
    label: &'static str,
    hint: &'static str,
    value: impl Fn() -> Option<T> + Send + Sync + 'static,
    take: impl Fn(Option<T>) -> textonic::Result<()> + 'static,
) -> AnyView {
    let parse = |text: &str| {
        Some(text)
            .filter(|text| !text.is_empty())
            .map(|text| T::read(text).ok_or_else(|| textonic::error!("\"{text}\" is not a number that fits here")))
            .transpose()
    };
    entry(
        label,
        hint,
        Signal::derive(move || value().map_or(String::new(), |value| value.to_string())),
        Box::new(move |text| take(parse(text)?)),
    )
}

pub fn check(
    label: impl Into<String>,
    is_on: impl Fn() -> bool + Send + Sync + 'static,
    set: impl Fn(bool) + 'static,
) -> AnyView {
    checkbox(label.into(), Box::new(is_on), Box::new(set))
}

fn checkbox(label: String, is_on: Box<dyn Fn() -> bool + Send>, set: Box<dyn Fn(bool)>) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=is_on on:change=move |event| set(event_target_checked(&event)) />
            {label}
        </label>
    }
    .into_any()
}

pub fn slider(label: &'static str, [least, most, step]: [f32; 3], value: RwSignal<f32>) -> AnyView {
    let moved = move |event| value.set(f32::read(&event_target_value(&event)).unwrap_or(least));
    view! {
        <label class="slider">
            {label}<input type="range" min=least max=most step=step prop:value=value on:input=moved />
        </label>
    }
    .into_any()
}
