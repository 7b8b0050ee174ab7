//! Which of the compared features to use, in a sentence.

use super::screen::{adopt, title};
use super::state::CompareTab;
use crate::project::{OpenProject, use_project};
use crate::widgets::{primary, switch};
use leptos::prelude::*;
use textonic::features::FeatureSpec;
use textonic::learn::confusion::percent;

/// With the features to change to, if any.
fn recommend(project: OpenProject, tab: CompareTab) -> (String, Option<FeatureSpec>) {
    let Some(all) =
        tab.specs.get().into_iter().map(|spec| Some((tab.result(&spec)?, spec))).collect::<Option<Vec<_>>>()
    else {
        return ("Comparing…".into(), None);
    };
    let scored: Vec<_> = all.into_iter().filter_map(|(own, spec)| Some((own.comparison.labelled?, spec))).collect();
    let Some((best, best_spec)) = scored.iter().max_by(|a, b| a.0.accuracy.total_cmp(&b.0.accuracy)) else {
        return ("Label two classes, and this page says which features tell them apart best.".into(), None);
    };
    let best_accuracy = percent(Some(best.accuracy));
    let in_use = project.document.config.get().features;
    match scored.iter().find(|(_, spec)| *spec == in_use) {
        Some((own, _)) if own.accuracy >= best.accuracy => {
            (format!("Keep the features in use. None of the others beats their {best_accuracy} on your labels."), None)
        }
        Some((own, _)) if !best.clearly_beats(own) => {
            let own = percent(Some(own.accuracy));
            (
                format!(
                    "Keep the features in use. The best other has {best_accuracy} to their {own}, which may be chance."
                ),
                None,
            )
        }
        own => {
            let against =
                own.map_or(String::new(), |(own, _)| format!(", against {} now", percent(Some(own.accuracy))));
            let words = format!("Use “{}”: it gets {best_accuracy} of your labels right{against}.", title(best_spec));
            (words, Some(best_spec.clone()))
        }
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab: CompareTab = expect_context();
    let show = move |(words, better): (String, Option<FeatureSpec>)| {
        let button = better.map(|spec| primary("Use it", move || adopt(project, spec.clone())));
        view! {
            <p>{words}</p>
            {button}
        }
        .into_any()
    };
    view! {
        <div class="banner recommendation" role="status">
            {switch(move || recommend(project, tab), show)}
        </div>
    }
    .into_any()
}
