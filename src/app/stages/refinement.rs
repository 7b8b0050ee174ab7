//! Accurate: the network goes over the images in the background, and the Fast features serve until it has seen them.

use super::document::DocumentState;
use super::library::{Library, LibraryStage};
use super::refining::{REFINING, estimated_seconds, refine};
use super::services::Services;
use super::tokens::{TokenCache, TokenKey};
use crate::platform::pool::Pool;
use crate::platform::reactive::{effect, until};
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::Tasks;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::project::{ImageId, PartRole};
use textonic::train::TrainingSpec;
use textonic::{Error, Result, ensure};

/// Who turned Accurate on.
#[derive(Clone, Copy, PartialEq)]
pub enum Chooser {
    Person,
    Page,
}

/// A new patch size is no input, and so does not interrupt the network.
#[derive(Clone, PartialEq)]
struct RefinementInputs {
    tokens: TokenKey,
    images: Arc<Vec<ImageId>>,
}

#[derive(Clone, Copy)]
pub struct Refinement {
    /// Apart from the project's other tasks, as it does not make the page busy.
    pub tasks: Tasks,
    /// The features with the network that are wanted for the shown library, if any are.
    pub wanted: Memo<Option<FeatureConfig>>,
    /// They are wanted, and all its images have them.
    pub is_complete: Memo<bool>,
    /// Set when Accurate is turned on. If the network then cannot be had, the project goes back to Fast.
    pub chooser: StoredValue<Option<Chooser>>,
    stage: Stage<RefinementInputs, ()>,
    tokens: TokenCache,
    document: DocumentState,
    pool: Pool,
}

impl Refinement {
    /// `visible` is the image in view, which comes first.
    pub fn new(
        services: Services,
        document: DocumentState,
        tokens: TokenCache,
        library: LibraryStage,
        visible: Signal<Option<ImageId>>,
    ) -> Self {
        let wanted = Memo::new(move |earlier: Option<&Option<FeatureConfig>>| {
            let config = document.config.get();
            if library.shown()?.config == config.fast() {
                config.uses_network().then_some(config)
            } else {
                earlier?.clone()
            }
        });
        let is_complete = Memo::new(move |_| match (&*wanted.read(), library.shown()) {
            (Some(config), Some(library)) => !library.is_draft && library.has_features(config),
            _ => false,
        });
        effect(move || {
            if library.current().is_some() {
                tokens.drop_others();
            }
        });

        let tasks = Tasks::new(Signal::stored(services.notices));
        let chooser = StoredValue::new(None);
        let included = Memo::new(move |_| Arc::new(document.included()));
        let inputs = move || {
            let config = document.config.read();
            let images = included.get();
            let is_done = tokens.covers(&config, images.iter().copied());
            (!is_done).then(|| RefinementInputs { tokens: TokenKey::of(&config), images })
        };
        // The labelled images come next, as a model can be had from those alone.
        let urgent = move || {
            let mut labelled = document.labelled();
            if document.finds_defects() {
                labelled.retain(|&image| document.content.read().part_role(image) == PartRole::Good);
            }
            visible.get().into_iter().chain(labelled).collect()
        };
        let work = async move |run: &Run<RefinementInputs, ()>| {
            until(move || !services.tasks.has_working_stages()).await;
            let loaded = services.network.weights(run.task).await;
            let chosen_by = chooser.write_value().take();
            if let (Err(error), Some(chosen_by)) = (&loaded, chosen_by) {
                go_back_to_fast(services, document, chosen_by, error);
                // That took the stage's inputs away, which ends this run without a result or a second message.
                return std::future::pending().await;
            }
            loaded?;
            refine(services, document, tokens, run.task, &document.config.get(), &run.inputs.images, &urgent).await?;
            Ok(Arc::new(()))
        };
        let stage = Stage::new(tasks, REFINING, inputs, work);
        // The tokens may be gone when the same inputs come again, so a run is not remembered as done.
        stage.latest_while(move |made, _| stage.inputs().as_ref() == Some(made));
        Self { tasks, wanted, is_complete, chooser, stage, tokens, document, pool: services.pool }
    }

    pub fn is_working(self) -> bool {
        self.stage.is_working()
    }

    /// Accurate is on, and the network is yet to see some of the images.
    pub fn is_behind(self) -> bool {
        self.stage.inputs().is_some()
    }

    /// The best features that these images of the shown library all have.
    pub fn config_for(self, library: &Library, images: impl IntoIterator<Item = ImageId>) -> FeatureConfig {
        self.wanted.get().filter(|config| self.tokens.covers(config, images)).unwrap_or_else(|| library.config.clone())
    }

    /// The best features that all its images have.
    pub fn config(self, library: &Library) -> FeatureConfig {
        self.config_for(library, library.images.iter().copied())
    }

    /// The spec as it can be trained now: without the network, until that has seen every image.
    pub fn usable(self, spec: TrainingSpec) -> TrainingSpec {
        if self.is_complete.get() {
            return spec;
        }
        let painting = spec.painting.filter(|painting| !painting.config.uses_network());
        TrainingSpec { config: spec.config.fast(), painting, ..spec }
    }

    /// The document's, as it can be trained now.
    pub fn training_spec(self) -> TrainingSpec {
        self.usable(self.document.training_spec())
    }

    /// Waits for the network, so that nothing leaves an Accurate project with a Fast result in it.
    pub async fn finished(self) -> Result<()> {
        until(move || !self.is_working()).await;
        ensure!(!self.is_behind(), "the network has not seen all the images; press Resume, or switch to Fast");
        Ok(())
    }

    /// About how long the network would take for the images that it has not seen, if there are any.
    pub fn seconds_needed(self) -> Option<f64> {
        let config = self.document.config.read().with_network(true);
        let key = TokenKey::of(&config);
        self.document.with_images(|document| {
            let lacking = document.included().filter(|(id, _)| !self.tokens.has(key, *id));
            let headers: Vec<_> = lacking.map(|(_, entry)| &entry.header).collect();
            (!headers.is_empty()).then(|| estimated_seconds(self.pool, &config, &headers))
        })
    }
}

fn go_back_to_fast(services: Services, document: DocumentState, chooser: Chooser, error: &Error) {
    let record = document.content.read().change_settings(|settings| settings.config = settings.config.fast());
    document.amend(vec![record]);
    let text = format!("The project stays Fast, as {error}.");
    match chooser {
        Chooser::Person => services.notices.refuse(text),
        Chooser::Page => services.notices.tell(text),
    }
}
