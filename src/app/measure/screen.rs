//! How the Measure tab is laid out.

use super::state::{Side, use_tab};
use super::units::sizes_in_words;
use super::{areas, banners, downloads, histogram, object_table, options, report, viewer};
use crate::project::{Dialog, use_project};
use crate::results::{self, ResultsTab};
use crate::widgets::{Face, bare_choice, button, icon, icons, menu, primary, segmented, switch, when};
use leptos::prelude::*;
use textonic::measure::{AreaUnit, LengthUnit};

const SIDES: [(Side, Face); 2] = [(Side::Objects, Face::text("Objects")), (Side::Areas, Face::text("Areas"))];

fn unit_choice() -> AnyView {
    let tab = use_tab();
    let mut units = LengthUnit::METRIC.map(AreaUnit::Square).to_vec();
    units.insert(units.len() - 1, AreaUnit::Hectare);
    let options = units.into_iter().map(|unit| (unit, format!("{}, {unit}", unit.length())));
    bare_choice("Units", options, move || tab.units.get().area, move |unit| tab.chosen_unit.set(Some(unit)))
}

fn scale_button() -> AnyView {
    let project = use_project();
    let words = Memo::new(move |_| {
        let document = project.document.content.read();
        let geometries = Vec::from_iter(document.included().map(|(_, entry)| document.geometry(entry)));
        let has_any = geometries.iter().any(|geometry| geometry.calibration.is_some());
        if has_any { sizes_in_words(geometries.iter()) } else { "Set the pixel size".into() }
    });
    view! {
        <button
            type="button"
            class="scale"
            title="Pixel size"
            data-testid="pixel-size"
            on:click=move |_| project.view.open(Dialog::Scale)
        >
            {icon(icons::RULER)}
            <span class="name">{words}</span>
        </button>
    }
    .into_any()
}

fn toolbar() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let results: ResultsTab = expect_context();
    let files = [
        button("Objects (CSV)", move || downloads::objects(project, tab)),
        button("Areas (CSV)", move || downloads::areas(project, tab)),
        button("Outlines (GeoJSON)", move || downloads::outlines(project, tab)),
    ];
    view! {
        <div class="toolbar">
            {segmented("What is measured", &SIDES, move || tab.side.get(), move |side| tab.side.set(side))}
            {scale_button()} {when(move || !tab.units.get().are_pixels(), unit_choice)} <span class="spacer"></span>
            <fieldset disabled=move || {
                tab.measurements.read().is_none()
            }>
                {menu("Download", files.into_any())}
                {primary("Report", move || report::download(project, tab, results))}
            </fieldset>
        </div>
    }
    .into_any()
}

fn workspace() -> AnyView {
    let tab = use_tab();
    let side = |side| {
        match side {
        Side::Objects => view! { <div class="linked">{options::view()}{viewer::view()}{histogram::view()}{object_table::view()}</div> }
        .into_any(),
        Side::Areas => areas::view(),
    }
    };
    view! {
        <div class="measure">
            {toolbar()}{results::caveats()}{banners::view()}{switch(move || tab.side.get(), side)}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let screen = |has_model| match has_model {
        true => workspace(),
        false => view! {
            <div class="results">
                <div class="main-column">{results::no_model("measures the objects and areas in the masks")}</div>
            </div>
        }
        .into_any(),
    };
    switch(move || results::has_model(project), screen)
}
