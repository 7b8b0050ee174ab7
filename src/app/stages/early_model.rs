//! A quick Accurate model for the image in view, while the network is still busy with the unlabelled images.

use super::document::DocumentState;
use super::refinement::Refinement;
use super::services::Services;
use super::training::{TrainedModel, TrainingInputs};
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::project::ImageId;
use textonic::train::Effort;

/// `training` is the stage of the project's own model, which is Fast meanwhile.
pub(super) fn early_model(
    services: Services,
    document: DocumentState,
    refinement: Refinement,
    training: Stage<TrainingInputs, TrainedModel>,
    visible: Signal<Option<ImageId>>,
) -> Memo<Option<Arc<TrainedModel>>> {
    let inputs = move || {
        let is_of_use = !refinement.is_complete.get() && !document.is_whole() && !document.has_painting();
        let config = refinement.wanted.get().filter(|_| is_of_use)?;
        let inputs = training.inputs()?;
        let is_ready = refinement.config_for(&inputs.library, document.labelled()) == config;
        is_ready.then_some(TrainingInputs { config, ..inputs })
    };
    let work = async move |run: &Run<TrainingInputs, TrainedModel>| {
        let TrainingInputs { library, config, .. } = &run.inputs;
        let visible = visible.get().filter(|&image| library.image_has_features(config, image));
        let effort = Effort::Quick { visible: visible.and_then(|image| library.position(image)) };
        TrainedModel::train(services.pool, document, library, document.training_spec(), effort).await.map(Arc::new)
    };
    let stage = Stage::new(services.tasks, SILENT, inputs, work);
    // It stays until the project's own model is Accurate too, so that the mask never falls back in between.
    let is_taking_over = move || {
        refinement.is_complete.get()
            && training.is_working()
            && training.latest().is_some_and(|model| !model.facts.config.uses_network())
    };
    stage.latest_while(move |made, _| {
        refinement.wanted.read().as_ref() == Some(&made.config) && (stage.inputs().is_some() || is_taking_over())
    })
}
