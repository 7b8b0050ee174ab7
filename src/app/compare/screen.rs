//! The columns of the Compare tab.

use super::state::CompareTab;
use super::{canvas, measures, recommendation};
use crate::actions::settings::{adopt_features, refitted};
use crate::parts::maps::kind_buttons;
use crate::parts::settings_fields::{preset_of, presets};
use crate::platform::reactive::shared_memo;
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::stages::library::check_limits;
use crate::widgets::{
    bare_choice, button, each, hint, icon_button, icons, nothing, placeholder, switch, text_box, when,
};
use leptos::prelude::*;
use textonic::features::FeatureSpec;
use textonic::labels::Origin;

/// Fewer compare nothing, and more do not fit side by side.
const MIN_COLUMNS: usize = 2;
const MAX_COLUMNS: usize = 4;

pub fn view() -> AnyView {
    let project = use_project();
    let tab: CompareTab = expect_context();
    let columns = move || tab.specs.read().len();
    let has_room = move || columns() < MAX_COLUMNS;
    let add = move || {
        tab.change_specs(|specs| {
            let unused = presets().into_iter().filter_map(|(spec, _)| spec).find(|spec| !specs.contains(spec));
            specs.extend(unused);
        });
    };
    let samples = Memo::new(move |_| {
        let noun = if project.document.is_whole() { "image" } else { "place" };
        Some(format!("The same {}, sorted by each. ", counted(tab.results().first()?.places, noun)))
    });
    let has_cluster_labels = move || project.labels.shown().iter().any(|label| label.origin == Origin::Cluster);
    let caveat = || hint("Labels given on a map follow from the features in use, so the figures below favour those.");
    view! {
        <div class="compare">
            <div class="toolbar">
                {kind_buttons(tab.kind)}
                <p class="hint">{samples}"Select one texture on any map: good features keep it together on theirs."</p>
                <span class="spacer"></span> {when(has_room, move || button("Add a preset", add))}
            </div>
            {recommendation::view()}
            {when(has_cluster_labels, caveat)}
            <div class="columns">{each(move || 0..columns(), column)}</div>
        </div>
    }
    .into_any()
}

/// The presets, with the network's features after the first.
fn options() -> Vec<(Option<FeatureSpec>, &'static str)> {
    let mut options = presets();
    options.insert(1, (Some(FeatureSpec::default().with_network(true)), "Automatic, with the network (Accurate)"));
    options
}

/// Its preset's name, or else its notation.
pub fn title(spec: &FeatureSpec) -> String {
    let preset = options().into_iter().find(|(own, _)| own.as_ref() == Some(spec));
    preset.map_or_else(|| spec.to_string(), |(_, name)| name.into())
}

pub fn adopt(project: OpenProject, spec: FeatureSpec) {
    match adopt_features(project, spec) {
        Ok(()) => project.notices.tell("The project now uses these features. Your labels are unchanged."),
        Err(error) => project.notices.refuse(error.to_string()),
    }
}

fn column(index: usize) -> AnyView {
    let project = use_project();
    let tab: CompareTab = expect_context();
    let spec = move || tab.specs.read().get(index).cloned().unwrap_or_default();
    let compared = shared_memo(move || tab.result(&spec()));

    let replace = move |new| tab.change_specs(|specs| specs[index] = new);
    let choose = move |preset: Option<FeatureSpec>| {
        if let Some(new) = preset {
            replace(new);
        }
    };
    let notation = Memo::new(move |_| spec().resolved(project.document.config.read().unit).to_string());
    let retype = move |text: &str| {
        let features = text.parse()?;
        let config = refitted(project, |config| config.features = features);
        check_limits(&project.document.content.read(), &config)?;
        replace(config.features);
        Ok(())
    };
    let is_removable = move || tab.specs.read().len() > MIN_COLUMNS;
    let remove = move || tab.change_specs(|specs| drop(specs.remove(index)));

    let map = |(compared, kind)| match compared {
        Some(compared) => canvas::view(compared, kind),
        None => placeholder("Sorting…"),
    };
    let figures = switch(
        move || (compared.get(), tab.results()),
        |(own, all)| {
            let all: Vec<_> = all.iter().map(|other| &other.comparison).collect();
            own.map_or_else(nothing, |own| measures::view(&own.comparison, &all, own.config.unit))
        },
    );
    let is_in_use = move || spec() == project.document.config.read().features;
    let adoption = move |is_in_use| {
        if is_in_use { hint("In use") } else { button("Use these features", move || adopt(project, spec())) }
    };
    view! {
        <section class="panel" aria-label=format!("Preset {}", index + 1)>
            <div class="toolbar">
                {bare_choice("Preset", options(), move || preset_of(spec(), &options()), choose)}
                {when(is_removable, move || icon_button(icons::CLOSE, "Remove this preset", remove))}
            </div>
            {text_box("In the papers' notation", "", move || notation.get(), retype)}
            <div class="stage">{switch(move || (compared.get(), tab.kind.get()), map)}</div>
            {figures}
            <div class="actions">{switch(is_in_use, adoption)}</div>
        </section>
    }
    .into_any()
}
