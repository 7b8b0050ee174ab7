//! Changing the project's settings, which are checked first.

use crate::project::OpenProject;
use crate::stages::library::check_limits;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::{FeatureConfig, FeatureSpec};
use textonic::imaging::Header;
use textonic::labels::check_mask_ids;
use textonic::model::Detail;
use textonic::project::{Record, Settings};

/// Changes the settings, unless the result is not valid for this project.
pub fn try_change(project: OpenProject, title: &str, change: impl FnOnce(&mut Settings)) -> Result<()> {
    let mut settings = project.document.settings.get();
    change(&mut settings);
    commit(project, title, settings)
}

/// [`try_change`] for a control that has no place of its own to show a refusal.
pub fn change(project: OpenProject, title: &str, change: impl FnOnce(&mut Settings)) {
    report(project, try_change(project, title, change));
}

/// Shows why a change was refused, if it was.
pub fn report(project: OpenProject, outcome: Result<()>) {
    if let Err(error) = outcome {
        project.notices.refuse(format!("That cannot be set: {error}."));
    }
}

pub fn change_detail(project: OpenProject, detail: Detail) {
    change(project, "Change the masks' detail", |settings| settings.training.detail = detail);
}

/// The project's config after a change, with a patch size that suits it, unless the person has typed one.
pub fn refitted(project: OpenProject, change: impl FnOnce(&mut FeatureConfig)) -> FeatureConfig {
    let old = project.document.config.get();
    let mut new = old.clone();
    change(&mut new);
    project.document.with_images(|document| {
        let headers = document.headers();
        if is_size_typed(&old, &headers) { new } else { new.with_fitting_patch(&headers) }
    })
}

fn is_size_typed(config: &FeatureConfig, headers: &[&Header]) -> bool {
    config.clone().with_fitting_patch(headers) != *config
}

/// Changes between whole images and patches. The scale and the patch size follow, unless the person has chosen them.
pub fn change_unit(project: OpenProject, is_whole: bool) {
    let config = project.document.with_images(|document| {
        let headers = document.headers();
        let old = &document.settings.config;
        let proposed = FeatureConfig::propose(&headers, is_whole);
        let is_scale_chosen = old.scale != FeatureConfig::propose(&headers, old.unit.is_image()).scale;
        let scale = if is_scale_chosen { old.scale } else { proposed.scale };
        let new = FeatureConfig { unit: proposed.unit, scale, ..old.clone() }.with_fitting_patch(&headers);
        let typed = project.view.typed_unit.get_value().filter(|_| !is_whole);
        project.view.typed_unit.set_value(is_size_typed(old, &headers).then_some(old.unit));
        FeatureConfig { unit: typed.unwrap_or(new.unit), ..new }
    });
    change(project, "Change the unit", |settings| settings.config = config);
}

/// Takes up other features. Labels are in pixels, so none is lost.
pub fn adopt_features(project: OpenProject, features: FeatureSpec) -> Result<()> {
    let config = refitted(project, |config| config.features = features);
    try_change(project, "Change the features", |settings| settings.config = config)
}

fn commit(project: OpenProject, title: &str, mut settings: Settings) -> Result<()> {
    if settings.config != *project.document.config.read() {
        check_limits(&project.document.content.read(), &settings.config)?;
        // A distance that does not suit the new features gives way to their own.
        let classifier = &mut settings.training.classifier;
        classifier.distance = classifier.distance.filter(|&asked| settings.config.distance(Some(asked)) == asked);
    }
    settings.training.check(&settings.config)?;
    if settings.config.unit.is_patch() {
        check_mask_ids(&project.document.classes.read())?;
    }
    let had_painting = project.document.has_painting();
    project.document.commit(title, |_| [Record::Settings(settings.into())]);
    if had_painting && !project.document.has_painting() {
        project
            .notices
            .tell("Your painting is set aside, as its map was made with the earlier settings. It returns with them.");
    }
    Ok(())
}
