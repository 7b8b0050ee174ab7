//! The switch between Fast and Accurate, and where a new project starts.

use super::settings::{report, try_change};
use crate::project::OpenProject;
use crate::stages::library::check_limits;
use crate::stages::refinement::Chooser;
use crate::stages::refining::estimated_seconds;
use leptos::prelude::*;
use textonic::features::FeatureConfig;
use textonic::project::Document;

/// A new project that would keep the network busy for longer is left Fast.
const MAX_UNASKED_SECONDS: f64 = 120.0;

pub fn set_accurate(project: OpenProject, is_accurate: bool) {
    project.view.offers_accurate.set(false);
    if is_accurate == project.document.is_accurate() {
        return;
    }
    let needs_network = is_accurate && project.refinement.seconds_needed().is_some();
    if needs_network && !project.network.seek_agreement() {
        return;
    }
    project.refinement.chooser.set_value(needs_network.then_some(Chooser::Person));
    let title = if is_accurate { "Switch to Accurate" } else { "Switch to Fast" };
    let switch = try_change(project, title, |settings| settings.config = settings.config.with_network(is_accurate));
    report(project, switch);
}

/// The features with which a project's first images begin: Accurate if that is cheap, and otherwise it is offered.
///
/// `document` is the project's as it will be with them.
pub fn starting_config(project: OpenProject, document: &Document) -> FeatureConfig {
    let config = &document.settings.config;
    let accurate = config.with_network(true);
    let is_possible = check_limits(document, &accurate).is_ok() && document.settings.training.check(&accurate).is_ok();
    if config.uses_network() || !is_possible || project.network.is_missing.get() {
        return config.clone();
    }
    let seconds = estimated_seconds(project.pool, &accurate, &document.headers());
    if seconds > MAX_UNASKED_SECONDS || project.network.needs_agreement() {
        project.view.offers_accurate.set(true);
        return config.clone();
    }
    project.refinement.chooser.set_value(Some(Chooser::Page));
    accurate
}
