//! The choice of classifier and its parameters, in Settings and on the Results tab.

use super::settings::{distances, map_size, training};
use crate::actions::{self, change_settings, set};
use crate::state::app;
use crate::widgets::{self, check, choice, number, when};
use leptos::prelude::*;
use strum::VariantArray;
use textonic::Result;
use textonic::classify::{Coding, Decoding, Method, Options};
use textonic::model::Detail;

const TITLE: &str = "Change the classifier";

fn options() -> Options {
    training().classifier
}

/// For a typed value, which is refused beside its box.
fn enter(change: impl FnOnce(&mut Options)) -> Result<()> {
    change_settings(TITLE, |settings| change(&mut settings.training.classifier))
}

fn pick(change: impl FnOnce(&mut Options)) {
    set(TITLE, |settings| change(&mut settings.training.classifier));
}

fn parameters(method: Method, is_whole: bool) -> AnyView {
    let c = |hint| number("Penalty C", hint, || options().c, |c| enter(|own| own.c = c));
    let codings = vec![(Coding::OneAgainstOne, "One against one"), (Coding::OneAgainstAll, "One against all")];
    let decodings = vec![
        (Decoding::Probability, "Coupled probabilities"),
        (Decoding::Loss, "Loss-based"),
        (Decoding::Hamming, "Hamming"),
    ];
    let mut fields = match method {
        Method::Knn => vec![number("Neighbours k", "3", || Some(options().k), |k| enter(|own| own.k = k.unwrap_or(3)))],
        Method::Som => vec![map_size(|| options().map, |size| enter(|own| own.map = size))],
        Method::Logistic => vec![c("1")],
        Method::Svm => vec![
            c("Grid search"),
            number("Kernel gamma", "Searched with C, else 1", || options().gamma, |new| enter(|own| own.gamma = new)),
            choice("Coding", codings, || options().coding, |new| pick(|own| own.coding = new)),
            choice("Decoding", decodings, || options().decoding, |new| pick(|own| own.decoding = new)),
        ],
        _ => Vec::new(),
    };
    if method.info().takes_a_distance {
        fields.push(choice("Distance", distances(), || options().distance, |new| pick(|own| own.distance = new)));
    }
    fields.push(number("Seed", "0", || Some(options().seed), |new| enter(|own| own.seed = new.unwrap_or(0))));
    if !is_whole {
        let set_isotropic = |is_on| set(TITLE, |settings| settings.training.isotropic = is_on);
        fields.push(check("Context treats all directions alike", || training().isotropic, set_isotropic));
    }
    fields.into_any()
}

fn detail() -> AnyView {
    let options = vec![
        (Detail::Pixels, "Pixels, along the image's edges"),
        (Detail::Context, "Patches, with context"),
        (Detail::Patches, "Patches, each by itself"),
        (Detail::Discs, "A disc around each pixel"),
    ];
    let choose = |detail| set("Change the masks' detail", |settings| settings.training.detail = detail);
    choice("Masks are made of", options, || training().detail, choose)
}

pub fn view() -> AnyView {
    let methods = Method::VARIANTS.iter().map(|&method| (method, method.info().title)).collect();
    let painted = || {
        view! {
            <div class="banner">
                <p>"The painted map is the classifier, in place of this one."</p>
                {widgets::button("Remove the painting", actions::remove_painting)}
            </div>
        }
        .into_any()
    };
    // The features decide which distances are offered.
    let case = || (options().classifier, app().is_whole(), app().settings.read().config.features.clone());
    view! {
        {when(|| app().document.read().active_painting().is_some(), painted)}
        <div class="fields">
            {choice("Method", methods, || options().classifier, |method| pick(|own| own.classifier = method))}
            {when(|| !app().is_whole(), detail)}
        </div>
        {widgets::disclosure("Parameters", widgets::switch(case, |(method, is_whole, _)| parameters(method, is_whole)))}
    }
    .into_any()
}
