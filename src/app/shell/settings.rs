//! The project's settings: plain choices first, and the papers' parameters behind disclosures.

use super::speed;
use crate::actions::settings::{adopt_features, change, change_unit, refitted, report, try_change};
use crate::parts::dialog::dialog;
use crate::parts::settings_fields::{preset_of, presets};
use crate::parts::{channels, classifier};
use crate::project::use_project;
use crate::widgets::{DialogStyle, button, choice, disclosure, hint, nothing, number, switch, text_box, when};
use leptos::prelude::*;
use textonic::features::{FeatureConfig, FeatureSpec, Scale};
use textonic::imaging::IntensityRange;
use textonic::labels::Unit;
use textonic::measure::{Calibration, LengthUnit, parse_length, significant};

/// The long side that fitted images get until another is typed.
const FITTED_SIDE: usize = 512;
/// Each side's place in the crop, and its field.
const CROP_SIDES: [(usize, &str); 4] =
    [(0, "Crop left, in pixels"), (2, "Crop right"), (1, "Crop top"), (3, "Crop bottom")];

pub fn view() -> AnyView {
    let project = use_project();
    let samples = |has_images: bool| {
        if has_images {
            sample_fields()
        } else {
            hint("The unit and the scale are chosen from the first images. Add some, and change them here.")
        }
    };
    let body = view! {
        <h3>"Samples"</h3>
        {switch(move || project.document.has_images(), samples)}
        {channels::settings()}
        <h3>"Features"</h3>
        {feature_fields()}
        {speed::explanation()}
        {when(
            move || !project.document.finds_defects(),
            || {
                view! {
                    <h3>"Classifier"</h3>
                    {classifier::view()}
                }
                    .into_any()
            },
        )}
        {hint("Labels belong to the images, so none is lost by a change here, and any change can be undone.")}
    };
    dialog("Settings", DialogStyle::Normal, body.into_any())
}

fn sample_fields() -> AnyView {
    let project = use_project();
    let ranged = move || {
        let config = project.document.config.read();
        let own = config.channels.used.iter().enumerate().filter(|(_, channel)| channel.range.is_some());
        (config.range.is_some(), Vec::from_iter(own.map(|(at, channel)| (Some(at), channels::name(channel)))))
    };
    let more = view! {
        {CROP_SIDES.map(|(side, label)| crop_field(side, label))}
        {pixel_size_field()}
        {switch(ranged, |(has_range, channels)| if has_range { range_fields(channels) } else { nothing() })}
    };
    view! {
        <div class="fields">{unit_fields()}{scale_fields()}</div>
        {disclosure("Crop, pixel size and intensity", more.into_any())}
    }
    .into_any()
}

fn unit_fields() -> AnyView {
    let project = use_project();
    let units = [(false, "A patch: I want masks"), (true, "A whole image: I want one class each")];
    let is_whole = move || project.document.is_whole();
    let set_whole = move |is_whole| change_unit(project, is_whole);
    let side = move || project.document.config.read().unit.patch_side();
    let set_side = move |side: Option<usize>| match side {
        Some(side) => try_change(project, "Change the patch size", |settings| settings.config.unit = Unit::Patch(side)),
        None => Ok(()),
    };
    view! {
        {choice("Each sample is", units, is_whole, set_whole)}
        {when(move || !is_whole(), move || number("Patch size, in scaled pixels", "", side, set_side))}
    }
    .into_any()
}

fn scale_fields() -> AnyView {
    const TITLE: &str = "Change the scale";
    let project = use_project();
    let scales = [(false, "Native: micrographs, materials"), (true, "Fitted: photographs")];
    let side = move || match project.document.config.read().scale {
        Scale::Fit(side) => Some(side),
        Scale::Native => None,
    };
    let is_fitted = move || side().is_some();
    let set_fitted = move |is_fitted| {
        let scale = if is_fitted { Scale::Fit(FITTED_SIDE) } else { Scale::Native };
        let config = refitted(project, |config| config.scale = scale);
        change(project, TITLE, |settings| settings.config = config);
    };
    let set_side = move |side: Option<usize>| {
        let config = refitted(project, |config| config.scale = Scale::Fit(side.unwrap_or(FITTED_SIDE)));
        try_change(project, TITLE, |settings| settings.config = config)
    };
    view! {
        {choice("Scale", scales, is_fitted, set_fitted)}
        {when(is_fitted, move || number("Long side, in pixels", "512", side, set_side))}
    }
    .into_any()
}

fn crop_field(side: usize, label: &'static str) -> AnyView {
    let project = use_project();
    let pixels = move || Some(project.document.config.read().crop.0[side]).filter(|&pixels| pixels > 0);
    number(label, "0", pixels, move |pixels| {
        try_change(project, "Crop", |settings| settings.config.crop.0[side] = pixels.unwrap_or(0))
    })
}

fn pixel_size_field() -> AnyView {
    let project = use_project();
    let default = move || project.document.settings.read().default_calibration;
    let size = move || default().map_or(String::new(), |own| significant(own.size.width, 6));
    let set_size = move |text: &str| {
        let size = (!text.is_empty()).then(|| parse_length(text, LengthUnit::Micrometre)).transpose()?;
        try_change(project, "Set the pixel size", |settings| {
            settings.default_calibration = size.and_then(Calibration::typed)
        })
    };
    text_box("Microns per pixel", "For files that state none", size, set_size)
}

/// `channels` are those with a range of their own, each by its place among the used ones.
fn range_fields(channels: Vec<(Option<usize>, String)>) -> AnyView {
    let project = use_project();
    let channel = RwSignal::new(channels.first().and_then(|(at, _)| *at));
    let channel_choice = (channels.len() > 1)
        .then(|| choice("Intensity range of", channels, move || channel.get(), move |at| channel.set(at)));
    let refit = move || {
        let config = project
            .document
            .with_images(|document| document.settings.config.clone().with_ranges_of(&document.headers()));
        change(project, "Fit the intensity range", |settings| settings.config = config);
    };
    // Older projects may not know the ranges of their images.
    let can_fit =
        project.document.with_images(|document| document.headers().iter().any(|header| header.range.is_some()));
    view! {
        {channel_choice}
        {range_end("Value of black", channel, |range| &mut range.black)}
        {range_end("Value of white", channel, |range| &mut range.white)}
        {can_fit
            .then(|| view! { <div class="actions beside-fields">{button("Fit the range to the images", refit)}</div> })}
    }
    .into_any()
}

fn range_of(config: &mut FeatureConfig, channel: Option<usize>) -> Option<&mut IntensityRange> {
    match channel {
        Some(at) => config.channels.used.get_mut(at)?.range.as_mut(),
        None => config.range.as_mut(),
    }
}

fn range_end(
    label: &'static str,
    channel: RwSignal<Option<usize>>,
    end: fn(&mut IntensityRange) -> &mut f32,
) -> AnyView {
    let project = use_project();
    let value = move || range_of(&mut project.document.config.get(), channel.get()).map(|range| *end(range));
    number(label, "", value, move |value| {
        try_change(project, "Change the intensity range", |settings| {
            if let (Some(range), Some(value)) = (range_of(&mut settings.config, channel.get()), value) {
                *end(range) = value;
            }
        })
    })
}

fn feature_fields() -> AnyView {
    let project = use_project();
    let features = move || project.document.config.get().features;
    let choose = move |preset: Option<FeatureSpec>| {
        if let Some(spec) = preset {
            report(project, adopt_features(project, spec.with_network(project.document.is_accurate())));
        }
    };
    let preset = move || preset_of(features().with_network(false), &presets());
    let retype = move |text: &str| adopt_features(project, text.parse()?);
    view! {
        <div class="fields">
            {choice("Describe texture by", presets(), preset, choose)}
            {text_box("In the papers' notation", "riu2:8,1+16,2+24,3", move || features().to_string(), retype)}
        </div>
    }
    .into_any()
}
