//! The choice of classifier and its parameters, in Settings and on the Results tab.

use super::settings_fields::{distances, som_size};
use crate::actions::{painting, settings};
use crate::project::{OpenProject, use_project};
use crate::widgets::{button, checkbox, choice, disclosure, number, switch, when};
use leptos::prelude::*;
use strum::VariantArray;
use textonic::Result;
use textonic::classify::{Balance, Coding, Decoding, Method, Options};
use textonic::model::Detail;

const TITLE: &str = "Change the classifier";

const CODINGS: [(Coding, &str); 2] =
    [(Coding::OneAgainstOne, "One against one"), (Coding::OneAgainstAll, "One against all")];
const DECODINGS: [(Decoding, &str); 3] =
    [(Decoding::Probability, "Coupled probabilities"), (Decoding::Loss, "Loss-based"), (Decoding::Hamming, "Hamming")];
const BALANCES: [(Balance, &str); 3] = [
    (Balance::Auto, "As suits the method"),
    (Balance::Equal, "All alike: finds rare ones"),
    (Balance::Frequency, "By its size: fewest errors"),
];
const DETAILS: [(Detail, &str); 4] = [
    (Detail::Pixels, "Pixel by pixel"),
    (Detail::Context, "Patches, with context"),
    (Detail::Patches, "Patches, each by itself"),
    (Detail::Discs, "A disc around each pixel"),
];

/// The classifier's options in a project's settings.
#[derive(Clone, Copy)]
struct Form(OpenProject);

impl Form {
    fn get(self) -> Options {
        self.0.document.settings.read().training.classifier
    }

    /// For a typed value, which is refused beside its box.
    fn enter(self, change: impl FnOnce(&mut Options)) -> Result<()> {
        settings::try_change(self.0, TITLE, |settings| change(&mut settings.training.classifier))
    }

    fn pick(self, change: impl FnOnce(&mut Options)) {
        settings::report(self.0, self.enter(change));
    }
}

fn method_fields(form: Form, method: Method) -> Vec<AnyView> {
    let penalty = |hint| number("Penalty C", hint, move || form.get().c, move |c| form.enter(|options| options.c = c));
    match method {
        Method::Knn => {
            let set_k = move |k: Option<usize>| form.enter(|options| options.k = k.unwrap_or(Options::default().k));
            vec![number("Neighbours k", "3", move || Some(form.get().k), set_k)]
        }
        Method::Som => vec![som_size(move || form.get().map, move |size| form.enter(|options| options.map = size))],
        Method::Logistic => vec![penalty("1")],
        Method::Svm => {
            let set_gamma = move |gamma| form.enter(|options| options.gamma = gamma);
            let set_coding = move |coding| form.pick(|options| options.coding = coding);
            let set_decoding = move |decoding| form.pick(|options| options.decoding = decoding);
            vec![
                penalty("Grid search"),
                number("Kernel gamma", "Searched with C, else 1", move || form.get().gamma, set_gamma),
                choice("Coding", CODINGS, move || form.get().coding, set_coding),
                choice("Decoding", DECODINGS, move || form.get().decoding, set_decoding),
            ]
        }
        _ => Vec::new(),
    }
}

fn parameters(method: Method) -> AnyView {
    let project = use_project();
    let form = Form(project);
    let mut fields = method_fields(form, method);
    if method.info().takes_a_distance {
        let set_distance = move |distance| form.pick(|options| options.distance = distance);
        fields.push(choice("Distance", distances(project), move || form.get().distance, set_distance));
    }
    let set_seed = move |seed: Option<u64>| form.enter(|options| options.seed = seed.unwrap_or(0));
    fields.push(number("Seed", "0", move || Some(form.get().seed), set_seed));
    if !project.document.is_whole() {
        let is_isotropic = move || project.document.settings.read().training.isotropic;
        let set_isotropic =
            move |is_on| settings::change(project, TITLE, |settings| settings.training.isotropic = is_on);
        fields.push(checkbox("Context treats all directions alike", is_isotropic, set_isotropic));
    }
    fields.into_any()
}

fn detail() -> AnyView {
    let project = use_project();
    let choose = move |detail| settings::change_detail(project, detail);
    choice("Masks are made of", DETAILS, move || project.document.settings.read().training.detail, choose)
}

fn painting_banner() -> AnyView {
    let project = use_project();
    let words = move || {
        if project.document.content.read().is_filled_by_painting() {
            painting::SUPERSEDED
        } else if project.document.has_fast_painting() && project.document.is_accurate() {
            "The painted map is the classifier, in place of this one. It was made without the network."
        } else {
            "The painted map is the classifier, in place of this one."
        }
    };
    view! {
        <div class="banner">
            <p>{words}</p>
            {button("Remove the painting", move || painting::remove_painted_map(project))}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let form = Form(project);
    let methods = Method::VARIANTS.iter().map(|&method| (method, method.info().title));
    let method = move || form.get().classifier;
    let set_balance = move |balance| form.pick(|options| options.balance = balance);
    // The unit and the features decide which fields and distances are offered.
    let case = move || (method(), project.document.is_whole(), project.document.config.get().features);
    view! {
        {when(move || project.document.has_painting(), painting_banner)}
        <div class="fields">
            {choice("Method", methods, method, move |method| form.pick(|options| options.classifier = method))}
            {choice("Weight of each class", BALANCES, move || form.get().balance, set_balance)}
            {when(move || !project.document.is_whole(), detail)}
        </div>
        {disclosure("Parameters", switch(case, |(method, ..)| parameters(method)))}
    }
    .into_any()
}
