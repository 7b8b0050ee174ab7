//! Which of the images' channels are shown, and which the features use.

use crate::actions::settings::{change, report, try_change};
use crate::project::{OpenProject, use_project};
use crate::widgets::{bare_choice, checkbox, choice, field, hint, nothing, switch, when};
use leptos::prelude::*;
use textonic::features::{Channel, Channels};
use textonic::imaging::COLOUR_NAMES;

const SHOW_AS: [&str; 3] = ["Show as red", "Show as green", "Show as blue"];

fn available(project: OpenProject) -> Channels {
    project.document.with_images(|document| Channels::available(&document.headers()))
}

fn has_bands(project: OpenProject) -> bool {
    project.document.with_images(|document| !Channels::proposed(&document.headers()).are_plain())
}

pub fn name(channel: &Channel) -> String {
    if channel.name.is_empty() { format!("Channel {}", channel.index + 1) } else { channel.name.clone() }
}

fn shown(project: OpenProject) -> Vec<usize> {
    project.document.settings.read().shown_channels.clone()
}

fn show(project: OpenProject, channels: Vec<usize>) {
    change(project, "Show other channels", |settings| settings.shown_channels = channels);
}

/// All in colour, or one alone.
fn show_choice(project: OpenProject, channels: &Channels) -> AnyView {
    let alone = channels.used.iter().map(|channel| (Some(channel.index), name(channel)));
    let options = [(None, "In colour".to_owned())].into_iter().chain(alone);
    let chosen = move || <[usize; 1]>::try_from(shown(project)).ok().map(|[only]| only);
    bare_choice("Channels shown", options, chosen, move |only| show(project, Vec::from_iter(only)))
}

/// Where the images have bands.
pub fn viewer_choice() -> AnyView {
    let project = use_project();
    let channels = move || has_bands(project).then(|| available(project));
    switch(channels, move |channels| {
        channels.map_or_else(nothing, |channels| field("Channels", show_choice(project, &channels)))
    })
}

/// A section of the settings, where the images have several channels.
pub fn settings() -> AnyView {
    let project = use_project();
    switch(
        move || available(project),
        move |channels| if channels.count > 1 { section(project, channels) } else { nothing() },
    )
}

fn section(project: OpenProject, channels: Channels) -> AnyView {
    let boxes = channels.used.iter().map(|channel| use_box(project, channel, channels.count)).collect_view();
    let show = field("Show", show_choice(project, &channels));
    let is_mixable = has_bands(project) && channels.count >= COLOUR_NAMES.len();
    let colours =
        move || (0..SHOW_AS.len()).map(|colour| colour_choice(project, &channels, colour)).collect_view().into_any();
    view! {
        <h3>"Channels"</h3>
        <div class="channel-boxes" role="group" aria-label="Channels that the features use">
            <span>"The features use"</span>
            {boxes}
        </div>
        <div class="fields channel-fields">{show}{when(move || is_mixable && shown(project).len() != 1, colours)}</div>
        {hint("What is shown does not change the features.")}
    }
    .into_any()
}

fn colour_choice(project: OpenProject, channels: &Channels, colour: usize) -> AnyView {
    let mix = move || <[usize; 3]>::try_from(shown(project)).unwrap_or([0, 1, 2]);
    let choose = move |channel| {
        let mut mix = mix();
        mix[colour] = channel;
        show(project, mix.into());
    };
    let options = channels.used.iter().map(|channel| (channel.index, name(channel)));
    choice(SHOW_AS[colour], options, move || mix()[colour], choose)
}

fn use_box(project: OpenProject, channel: &Channel, count: usize) -> AnyView {
    let index = channel.index;
    let is_used = move || project.document.config.read().channels.uses(index, count);
    let set = move |is_used| {
        let old = project.document.config.get().channels;
        let new = project.document.with_images(|document| old.switched(&document.headers(), index, is_used));
        let adopt =
            |channels| try_change(project, "Change the channels", |settings| settings.config.channels = channels);
        report(project, new.and_then(adopt));
    };
    checkbox(name(channel), is_used, set)
}
