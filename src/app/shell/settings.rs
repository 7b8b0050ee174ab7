//! The project's settings: plain choices first, and the papers' parameters behind disclosures.

use crate::actions::{self, change_settings, set};
use crate::state::app;
use crate::widgets::{self, choice, disclosure, hint, number, when};
use leptos::prelude::*;
use textonic::features::{FeatureConfig, Scale};
use textonic::features::{FeatureSpec, PRESETS};
use textonic::imaging::{Header, IntensityRange};
use textonic::labels::Unit;
use textonic::math::Distance;
use textonic::train::TrainingOptions;

fn config() -> FeatureConfig {
    app().settings.read().config.clone()
}

pub fn training() -> TrainingOptions {
    app().settings.read().training
}

/// Changes the recipe in a way that depends on the images' sizes.
fn repropose(title: &str, change: impl FnOnce(FeatureConfig, &[&Header]) -> FeatureConfig) {
    let new = app().document.with_untracked(|document| change(config(), &document.headers()));
    set(title, |settings| settings.config = new);
}

pub fn distances() -> Vec<(Option<Distance>, &'static str)> {
    let all = [
        (Distance::LogLikelihood, "Log-likelihood"),
        (Distance::ChiSquared, "Chi-squared"),
        (Distance::Euclidean, "Euclidean"),
        (Distance::Hellinger, "Hellinger"),
    ];
    let fitting = all.into_iter().filter(|(distance, _)| config().distance(Some(*distance)) == *distance);
    [(None, "Automatic")].into_iter().chain(fitting.map(|(distance, name)| (Some(distance), name))).collect()
}

type Size = Option<(usize, usize)>;

/// The two sides of a SOM. The first that is given also sets the other.
pub fn map_size(size: fn() -> Size, resize: fn(Size) -> textonic::Result<()>) -> AnyView {
    let width = move || Some(size()?.0);
    let height = move || Some(size()?.1);
    let set = move |width: Option<usize>, height: Option<usize>| {
        let size = width.or(height).zip(height.or(width));
        size.map_or(Ok(()), textonic::maps::Lattice::check_size)?;
        resize(size)
    };
    view! {
        {number("Width, in nodes", "Automatic", width, move |new| set(new, new.and(height())))}
        {number("Height, in nodes", "Automatic", height, move |new| set(new.and(width()), new))}
    }
    .into_any()
}

pub fn dialog() -> AnyView {
    widgets::dialog(
        "Settings",
        "",
        view! {
            <h3>"Samples"</h3>
            {widgets::switch(
                || app().listed.read().is_empty(),
                |is_empty| {
                    if is_empty {
                        hint("The unit and the scale are chosen from the first images. Add some, and change them here.")
                    } else {
                        samples()
                    }
                },
            )}
            <h3>"Features"</h3>
            {features()}
            <h3>"Classifier"</h3>
            {super::classifier::view()}
            {hint("Labels belong to the images, so none is lost by a change here, and any change can be undone.")}
        }
        .into_any(),
    )
}

fn samples() -> AnyView {
    let set_unit = |is_whole| {
        repropose("Change the unit", |old, headers| {
            let proposed = FeatureConfig::propose(headers, is_whole);
            FeatureConfig { unit: proposed.unit, scale: proposed.scale, ..old }.with_fitting_patch(headers)
        })
    };
    let set_scale = |is_fitted| {
        repropose("Change the scale", |old, headers| {
            FeatureConfig { scale: if is_fitted { Scale::Fit(512) } else { Scale::Native }, ..old }
                .with_fitting_patch(headers)
        })
    };
    let fitted = || if let Scale::Fit(side) = config().scale { Some(side) } else { None };
    let long_side = move || {
        number("Long side, in pixels", "512", fitted, |side| {
            change_settings("Change the scale", |settings| settings.config.scale = Scale::Fit(side.unwrap_or(512)))
        })
    };
    let patch = || {
        number(
            "Patch size, in scaled pixels",
            "",
            || config().unit.patch_side(),
            |side| {
                change_settings("Change the patch size", |settings| {
                    settings.config.unit = side.map_or(settings.config.unit, Unit::Patch)
                })
            },
        )
    };
    let margin = |(side, name): (usize, &'static str)| {
        number(
            name,
            "0",
            move || Some(config().crop.0[side]).filter(|&pixels| pixels > 0),
            move |pixels| change_settings("Crop", |settings| settings.config.crop.0[side] = pixels.unwrap_or(0)),
        )
    };
    let end = |name, part: fn(&mut IntensityRange) -> &mut f32| {
        let change = move |value: Option<f32>| {
            change_settings("Change the intensity range", |settings| {
                settings.config.range.iter_mut().zip(value).for_each(|(range, value)| *part(range) = value)
            })
        };
        number(name, "", move || config().range.map(|mut range| *part(&mut range)), change)
    };
    let range = move || {
        view! {
            {end("Value of black", |range| &mut range.black)}
            {end("Value of white", |range| &mut range.white)}
        }
        .into_any()
    };
    let set_pixel_size = |size: Option<f64>| {
        textonic::ensure!(size.is_none_or(|size| size > 0.0 && size.is_finite()), "the size must be above zero");
        change_settings("Set the pixel size", |settings| settings.microns_per_pixel = size)
    };
    view! {
        <div class="fields">
            {choice(
                "Each sample is",
                vec![(false, "A patch: I want masks"), (true, "A whole image: I want one class each")],
                || app().is_whole(),
                set_unit,
            )} {when(|| !app().is_whole(), patch)}
            {choice(
                "Scale",
                vec![(false, "Native: micrographs, materials"), (true, "Fitted: photographs")],
                move || fitted().is_some(),
                set_scale,
            )} {when(move || fitted().is_some(), long_side)}
        </div>
        {disclosure(
            "Crop, pixel size and intensity",
            view! {
                {[(0, "Crop left, in pixels"), (2, "Crop right"), (1, "Crop top"), (3, "Crop bottom")].map(margin)}
                {number(
                    "Microns per pixel",
                    "As the files say",
                    || app().settings.read().microns_per_pixel,
                    set_pixel_size,
                )}
                {when(|| config().range.is_some(), range)}
            }
                .into_any(),
        )}
    }
    .into_any()
}

/// The presets, and last the entry for features that were typed.
pub fn presets() -> Vec<(Option<FeatureSpec>, &'static str)> {
    PRESETS.iter().map(|preset| (preset.spec.parse().ok(), preset.title)).chain([(None, "My own")]).collect()
}

pub fn preset_of(spec: FeatureSpec) -> Option<FeatureSpec> {
    PRESETS.iter().any(|preset| preset.spec == spec.to_string()).then_some(spec)
}

fn features() -> AnyView {
    let choose = |spec: Option<FeatureSpec>| {
        actions::report(spec.map_or(Ok(()), actions::adopt_features));
    };
    view! {
        <div class="fields">
            {choice("Describe texture by", presets(), || preset_of(config().features), choose)}
            {widgets::entry(
                "In the papers' notation",
                "riu2:8,1+16,2+24,3",
                Signal::derive(|| config().features.to_string()),
                Box::new(|text| actions::adopt_features(text.parse()?)),
            )}
        </div>
    }
    .into_any()
}
