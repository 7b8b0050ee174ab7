//! Fields and options that several groups of settings share.

use crate::project::OpenProject;
use crate::widgets::number;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::{FeatureSpec, PRESETS};
use textonic::maps::Lattice;
use textonic::math::Distance;

/// The distances that suit the project's features.
pub fn distances(project: OpenProject) -> Vec<(Option<Distance>, &'static str)> {
    let config = project.document.config.get();
    let mut options = vec![
        (None, "Automatic"),
        (Some(Distance::LogLikelihood), "Log-likelihood"),
        (Some(Distance::ChiSquared), "Chi-squared"),
        (Some(Distance::Euclidean), "Euclidean"),
        (Some(Distance::Hellinger), "Hellinger"),
    ];
    options.retain(|&(option, _)| option.is_none_or(|distance| config.distance(option) == distance));
    options
}

/// The presets, and last the entry for features that were typed.
pub fn presets() -> Vec<(Option<FeatureSpec>, &'static str)> {
    PRESETS.iter().map(|preset| (preset.spec.parse().ok(), preset.title)).chain([(None, "My own")]).collect()
}

/// The option among the `presets` that stands for these features.
pub fn preset_of(spec: FeatureSpec, presets: &[(Option<FeatureSpec>, &str)]) -> Option<FeatureSpec> {
    Some(spec).filter(|spec| presets.iter().any(|(preset, _)| preset.as_ref() == Some(spec)))
}

/// Width and height in nodes, or `None` for automatic.
type SomSize = Option<(usize, usize)>;

/// The two sides of a SOM. The first that is given also sets the other, and emptying one empties both.
pub fn som_size(
    size: impl Fn() -> SomSize + Copy + Send + Sync + 'static,
    resize: impl Fn(SomSize) -> Result<()> + Copy + 'static,
) -> AnyView {
    let width = move || size().map(|(width, _)| width);
    let height = move || size().map(|(_, height)| height);
    let set = move |new: SomSize| {
        if let Some(new) = new {
            Lattice::check_size(new)?;
        }
        resize(new)
    };
    let set_width = move |new: Option<usize>| set(new.map(|new| (new, height().unwrap_or(new))));
    let set_height = move |new: Option<usize>| set(new.map(|new| (width().unwrap_or(new), new)));
    view! {
        {number("Width, in nodes", "Automatic", width, set_width)}
        {number("Height, in nodes", "Automatic", height, set_height)}
    }
    .into_any()
}
