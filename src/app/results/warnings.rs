//! The images that are unlike those which the model was trained on, so that its results for them are in doubt.

use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::widgets::{nothing, switch};
use leptos::prelude::*;
use textonic::exchange::names::file_name;

/// More would be slow to draw. The table of predictions has them all.
const MAX_LISTED: usize = 200;

fn warnings(project: OpenProject) -> Option<Vec<String>> {
    // A quick model does not know how bright its images were.
    let in_use = project.training.in_use().filter(|in_use| in_use.model.training_key.is_some())?;
    let facts = &in_use.model.facts;
    let warning = |(position, &id)| {
        let warning = in_use.library.signal(position).warning(&facts.config, facts.exposure)?;
        Some(format!("{}: {warning}.", file_name(&project.document.title(id))))
    };
    let mut lines: Vec<String> = in_use.library.images.iter().enumerate().filter_map(warning).collect();
    lines.sort();
    (!lines.is_empty()).then_some(lines)
}

fn banner(mut lines: Vec<String>) -> AnyView {
    let heading = format!("The results for {} are in doubt", counted(lines.len(), "image"));
    if lines.len() > MAX_LISTED {
        let rest = lines.split_off(MAX_LISTED - 1);
        lines.push(format!("And {} more.", rest.len()));
    }
    view! {
        <div class="banner doubt" role="status">
            <strong>{heading}</strong>
            <ul tabindex="0">{lines.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul>
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    switch(move || warnings(project), |lines| lines.map_or_else(nothing, banner))
}
