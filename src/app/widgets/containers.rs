//! What holds other things: cards, disclosures, long lists and dialogs.

use super::buttons::{button, icon_button};
use super::flow::{nothing, switch, when};
use super::icons;
use crate::platform::browser;
use crate::platform::notices::Notices;
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::HtmlElement;

/// "Show more" adds this many pages, as whoever presses it is looking for something.
const PAGES_PER_PRESS: usize = 5;

pub fn card(title: &'static str, body: AnyView) -> AnyView {
    view! {
        <section class="card">
            <h2>{title}</h2>
            {body}
        </section>
    }
    .into_any()
}

pub fn disclosure(title: &'static str, body: AnyView) -> AnyView {
    view! {
        <details class="disclosure">
            <summary>{title}</summary>
            <div class="fields">{body}</div>
        </details>
    }
    .into_any()
}

/// Shows the first page of `total` rows, and more on request. `rows` is given how many to show.
pub fn paged(page: usize, total: usize, rows: impl Fn(usize) -> AnyView + Send + Sync + 'static) -> AnyView {
    paged_by(RwSignal::new(page), page, total, rows)
}

/// For a list that keeps its length in `count` while it is built anew.
pub fn paged_by(
    count: RwSignal<usize>,
    page: usize,
    total: usize,
    rows: impl Fn(usize) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let shown = move || count.get().max(page);
    let more = move || button("Show more", move || count.set(shown() + PAGES_PER_PRESS * page));
    view! {
        {switch(shown, rows)}
        {when(move || shown() < total, more)}
    }
    .into_any()
}

#[derive(Clone, Copy)]
pub enum DialogStyle {
    Normal,
    Narrow,
    Wide,
    /// Narrow, and with no button to close it.
    Blocking,
}

impl DialogStyle {
    fn class(self) -> &'static str {
        match self {
            Self::Normal => "",
            Self::Narrow => "narrow",
            Self::Wide => "wide",
            Self::Blocking => "narrow fixed",
        }
    }
}

/// A modal dialog. Escape, its button and a click outside it all call `close`. It needs [`Notices`] as context.
pub fn modal(
    title: &'static str,
    style: DialogStyle,
    close: impl Fn() + Send + Sync + 'static,
    body: AnyView,
) -> AnyView {
    let close = Callback::new(move |()| close());
    let node = NodeRef::<html::Dialog>::new();
    // A dialog that has left the page again cannot be shown, and need not be.
    let show = |dialog: web_sys::HtmlDialogElement| drop(dialog.show_modal());
    node.on_load(show);
    return_focus_on_cleanup();
    let on_backdrop = move |event: ev::PointerEvent| {
        if event.target() == event.current_target() {
            close.run(());
        }
    };
    let on_cancel = move |event: ev::Event| {
        event.prevent_default();
        close.run(());
    };
    // Browsers let a second Escape close a dialog whatever its `cancel` handler says.
    let reopen = move |_| {
        if let Some(dialog) = node.try_get_untracked().flatten() {
            show(dialog);
        }
    };
    view! {
        <dialog
            node_ref=node
            class=style.class()
            aria-label=title
            on:cancel=on_cancel
            on:close=reopen
            on:pointerdown=on_backdrop
        >
            <div class="sheet">
                <div class="sheet-head">
                    <h2>{title}</h2>
                    {icon_button(icons::CLOSE, "Close", move || close.run(()))}
                </div>
                {newest_problem()}
                {body}
            </div>
        </dialog>
    }
    .into_any()
}

fn return_focus_on_cleanup() {
    let Some(opener) = document().active_element().and_then(|element| element.dyn_into::<HtmlElement>().ok()) else {
        return;
    };
    on_cleanup(move || {
        request_animation_frame(move || match opener.is_connected() {
            true => opener.focus().unwrap_throw(),
            false => browser::focus("main .pane"),
        });
    });
}

/// Repeats a problem that arises while a dialog is open. Notices lie behind it, neither seen nor read out.
fn newest_problem() -> AnyView {
    let notices: Notices = expect_context();
    let earlier: Vec<u64> = notices.with(|all| all.iter().map(|notice| notice.id).collect());
    let problem = move || {
        notices.with(|all| {
            let newest = all.iter().rfind(|notice| notice.is_problem && !earlier.contains(&notice.id));
            newest.map(|notice| notice.text.clone())
        })
    };
    let alert = |text: String| {
        view! {
            <p class="fault" role="alert">
                {text}
            </p>
        }
        .into_any()
    };
    switch(problem, move |text| text.map_or_else(nothing, alert))
}
