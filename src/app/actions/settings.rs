//! Changing the project's settings, which are checked first.

use crate::project::OpenProject;
use crate::stages::library::check_limits;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::{FeatureConfig, FeatureSpec};
use textonic::labels::check_mask_ids;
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

/// Takes up other features, with a patch size that suits them. Labels are in pixels, so none is lost.
pub fn adopt_features(project: OpenProject, features: FeatureSpec) -> Result<()> {
    let old = project.document.config.get();
    let config = project.document.with_images(|document| {
        let headers = document.headers();
        let is_size_chosen_by_hand = old.clone().with_fitting_patch(&headers) != old;
        let new = FeatureConfig { features, ..old };
        if is_size_chosen_by_hand { new } else { new.with_fitting_patch(&headers) }
    });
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
    project.document.commit(title, |_| [Record::Settings(settings.into())]);
    Ok(())
}
