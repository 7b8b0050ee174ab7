//! The model. After a label a quick one shows first, and the full one replaces it.

use super::document::DocumentState;
use super::early_model::early_model;
use super::labels::LabelsStage;
use super::library::{Library, LibraryStage};
use super::refinement::Refinement;
use super::services::Services;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::hashing::key_of;
use crate::platform::pool::Pool;
use crate::platform::reactive::until;
use crate::platform::stage::{Run, Stage};
use crate::store::cache::{Cached, name_for};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::imaging::Framing;
use textonic::jobs::ModelPart;
use textonic::jobs::learning::{ModelFacts, OpenModel, Reframe, Train};
use textonic::labels::{Class, ClassId};
use textonic::project::ImageId;
use textonic::train::{Effort, TrainingSpec};
use textonic::{Result, error};

const CACHE_NAME: &str = "model";
/// With no more whole images than this, the full model is about as quick as a quick one.
const MAX_IMAGES_WITHOUT_DRAFT: usize = 150;

#[derive(Clone)]
pub struct TrainedModel {
    pub file: Slice,
    pub facts: ModelFacts,
    /// The key of what it was trained on, if it is a full model of this project.
    pub training_key: Option<u64>,
    /// See [`ModelPart::sensitivities`].
    sensitivities: BTreeMap<ClassId, i8>,
}

impl PartialEq for TrainedModel {
    fn eq(&self, other: &Self) -> bool {
        self.file.key == other.file.key && self.sensitivities == other.sensitivities
    }
}

impl TrainedModel {
    pub fn new(file: Slice, facts: ModelFacts) -> Self {
        Self { file, facts, training_key: None, sensitivities: BTreeMap::new() }
    }

    pub async fn train(
        pool: Pool,
        document: DocumentState,
        library: &Library,
        training_spec: TrainingSpec,
        effort: Effort,
    ) -> Result<Self> {
        let mut attachments = Attachments::default();
        let store = library.attach_with_originals(&training_spec.config, document, &mut attachments);
        let job = Train { store, training_spec, effort };
        let reply = pool.run_for_blob(job, attachments).await?;
        Ok(Self::new(reply.blob, reply.output))
    }

    /// Checks a model file. Those of its classes that are among `classes` take their names, colours and sensitivities.
    pub async fn open(pool: Pool, file: &Slice, classes: Vec<Class>) -> Result<Self> {
        let mut attachments = Attachments::default();
        let reply = pool.run_for_blob(OpenModel { file: attachments.add(file), classes }, attachments).await?;
        Ok(Self::new(reply.blob, reply.output))
    }

    pub async fn framed(&self, pool: Pool, framing: Framing) -> Result<Self> {
        let mut attachments = Attachments::default();
        let reply = pool.run_for_blob(Reframe { model: self.attach(&mut attachments), framing }, attachments).await?;
        Ok(Self { training_key: self.training_key, ..Self::new(reply.blob, reply.output) })
    }

    pub fn attach(&self, attachments: &mut Attachments) -> ModelPart {
        ModelPart { key: self.file.key, part: attachments.add(&self.file), sensitivities: self.sensitivities.clone() }
    }

    pub fn has_several_classes(&self) -> bool {
        self.facts.classes.len() > 1
    }

    /// With the sensitivities that the document's classes have now.
    fn tuned(&self, document: DocumentState) -> Arc<Self> {
        let sensitivities = document.classes.read().iter().map(|class| (class.id, class.sensitivity)).collect();
        Arc::new(Self { sensitivities, ..self.clone() })
    }
}

/// A model with the current library, whose images it can be run on.
#[derive(Clone, PartialEq)]
pub struct ModelInUse {
    pub model: Arc<TrainedModel>,
    pub library: Arc<Library>,
}

#[derive(Clone, PartialEq)]
pub(super) struct TrainingInputs {
    pub library: Arc<Library>,
    pub config: FeatureConfig,
    /// Of all that training depends on.
    pub key: u64,
}

#[derive(Clone, Copy)]
pub struct Training {
    /// The latest model in the present features. It may be a quick one, or from before the last label or switch.
    pub model: Memo<Option<Arc<TrainedModel>>>,
    /// The same, if every image of the current library has its features.
    usable: Memo<Option<ModelInUse>>,
    early: Memo<Option<Arc<TrainedModel>>>,
    stage: Stage<TrainingInputs, TrainedModel>,
    library: LibraryStage,
    refinement: Refinement,
    document: DocumentState,
    pool: Pool,
}

impl Training {
    /// The quick model serves `visible`, the image in view, best.
    pub fn new(
        services: Services,
        document: DocumentState,
        library: LibraryStage,
        labels: LabelsStage,
        refinement: Refinement,
        visible: Signal<Option<ImageId>>,
    ) -> Self {
        let has_teaching = move || !document.finds_defects() && (labels.has_class() || document.has_painting());
        let inputs = move || {
            let library = library.current().filter(|_| has_teaching())?;
            let content = document.content.read();
            let painting = content.active_painting();
            let config = if refinement.is_complete.get() { content.training_config() } else { library.config.clone() };
            // No Fast model may stand in for a painting on the network's map.
            if painting.is_some_and(|painting| painting.config.uses_network() && !config.uses_network()) {
                return None;
            }
            let classes: Vec<ClassId> = content.classes.iter().map(|class| class.id).collect();
            let groups: Vec<_> = content.images.values().map(|entry| &entry.group).collect();
            let is_filled = content.is_filled_by_painting();
            // A painting does not fill in the images that have ground truth.
            let tested: Vec<_> = content.truths.keys().filter(|_| is_filled).collect();
            let options = content.settings.training;
            let key = key_of(&(library.key, &config, labels.key(), options, painting, classes, groups, tested));
            Some(TrainingInputs { library, config, key })
        };
        let work = async move |run: &Run<TrainingInputs, TrainedModel>| {
            let TrainingInputs { library, config, key } = &run.inputs;
            let cache_name = name_for(CACHE_NAME, config);
            if let Some(Cached { value: facts, blob: Some(file) }) = services.cache.get(&cache_name, *key).await {
                return Ok(Arc::new(TrainedModel {
                    training_key: Some(*key),
                    ..TrainedModel::new(Slice::whole(file), facts)
                }));
            }
            let spec = refinement.training_spec();
            if is_slow(&spec) {
                let effort = Effort::Quick { visible: visible.get().and_then(|id| library.position(id)) };
                run.draft(Arc::new(TrainedModel::train(services.pool, document, library, spec.clone(), effort).await?));
            }
            let model =
                TrainedModel::train(services.pool.reporting_to(run.task), document, library, spec, Effort::Full)
                    .await?;
            services.cache.put(&cache_name, *key, &model.facts, Some(&model.file.blob));
            Ok(Arc::new(TrainedModel { training_key: Some(*key), ..model }))
        };
        let stage = Stage::new(services.tasks, "Learning from your labels", inputs, work);
        // While new images are being read the model goes on serving, as the camera needs.
        let is_still_useful = move |model: &TrainedModel| {
            let has_lost_its_labels = library.current().is_some() && !has_teaching();
            model.facts.config.fast().gives_the_same_as(&document.config.read().fast())
                && document.has_images()
                && !has_lost_its_labels
        };
        let latest = stage.latest_while(move |_, model| is_still_useful(model));
        let model = Memo::new(move |_| Some(latest.get()?.tuned(document)));
        let usable = Memo::new(move |_| {
            let in_use = ModelInUse { model: model.get()?, library: library.current()? };
            in_use.library.has_features(&in_use.model.facts.config).then_some(in_use)
        });
        let early = early_model(services, document, refinement, stage, visible);
        Self { model, usable, early, stage, library, refinement, document, pool: services.pool }
    }

    /// The key of what the labels call for, if there is anything to train on.
    pub fn wanted_key(self) -> Option<u64> {
        self.stage.inputs().map(|inputs| inputs.key)
    }

    /// The latest model, if it tells classes apart.
    pub fn in_use(self) -> Option<ModelInUse> {
        self.with_library().filter(|in_use| in_use.model.has_several_classes())
    }

    /// The latest model, also if it only tells one class from the unknown.
    pub fn with_library(self) -> Option<ModelInUse> {
        self.usable.get()
    }

    /// The best model whose features this image has, which other images of the library may lack.
    pub fn for_image(self, image: ImageId) -> Option<ModelInUse> {
        let library = self.library.current()?;
        let mut models = self.early.get().map(|early| early.tuned(self.document)).into_iter().chain(self.model.get());
        let model = models.find(|model| library.image_has_features(&model.facts.config, image))?;
        Some(ModelInUse { model, library })
    }

    /// Whether it is the full model of the document as it is now.
    pub fn is_current(self, model: &TrainedModel) -> bool {
        model.training_key.is_some() && model.training_key == self.wanted_key()
    }

    pub fn is_working(self) -> bool {
        self.stage.is_working()
    }

    /// Waits for the full model of the document as it is now, and gives it the present class names and framing.
    pub async fn finished(self) -> Result<TrainedModel> {
        let is_taught = move || self.stage.inputs().is_some() || self.document.has_painting();
        let needs_network = move || is_taught() && self.document.content.read().training_config().uses_network();
        let is_refining = move || needs_network() && self.refinement.is_working();
        until(move || !self.library.is_working() && !self.is_working() && !is_refining()).await;
        if needs_network() {
            self.refinement.finished().await?;
        }
        let Some(model) = self.stage.current() else {
            return Err(if self.library.current().is_some() && self.stage.inputs().is_none() {
                error!("there is no model yet: label some samples first")
            } else {
                error!("there is no model: add and label images, or press Resume")
            });
        };
        let framed = model.framed(self.pool, self.document.settings.get().framing).await?;
        let renamed = TrainedModel::open(self.pool, &framed.file, self.document.classes.get()).await?;
        Ok(TrainedModel { training_key: model.training_key, ..renamed })
    }
}

fn is_slow(spec: &TrainingSpec) -> bool {
    spec.painting.is_none() && (spec.config.unit.is_patch() || spec.labelled_images.len() > MAX_IMAGES_WITHOUT_DRAFT)
}
