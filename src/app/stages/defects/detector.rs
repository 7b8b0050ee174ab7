//! What the good images teach, and the detector that the limit and the false alarms make of it.

use super::Parts;
use crate::draw::tiles::Crop;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::reactive::until;
use crate::platform::stage::{Run, Stage, among_inputs};
use crate::stages::document::DocumentState;
use crate::stages::library::{Library, LibraryStage};
use crate::stages::refinement::Refinement;
use crate::stages::services::Services;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::features::FeatureConfig;
use textonic::jobs::defects::{AdjustDetector, LearnGood};
use textonic::learn::defects::SmallMap;
use textonic::project::ImageId;
use textonic::train::defects::{Calibration, CellOrigin, FalseAlarms, GoodSet, MIN_GOOD_IMAGES, limit_for};

pub struct Taught {
    model: TrainedModel,
    origins: Vec<Crop>,
    pub calibration: Calibration,
    /// Of each good image, by the others, and not divided by any limit.
    pub scores: Vec<(ImageId, f32)>,
    /// Of the `mapped` patches.
    pub map: SmallMap,
    pub mapped: Vec<Crop>,
}

pub struct Detector {
    pub model: Arc<TrainedModel>,
    pub taught: Arc<Taught>,
    pub limit: f32,
    /// Stands for the memory. The limit is no part of it.
    pub(super) memory: u64,
    /// Of the cells that false alarms have added.
    accepted: Vec<Crop>,
}

impl Taught {
    pub fn key(&self) -> u64 {
        self.model.file.key
    }

    pub fn config(&self) -> &FeatureConfig {
        &self.model.facts.config
    }
}

impl Detector {
    /// Where a cell of the memory is from.
    pub fn origin(&self, cell: u32) -> Option<Crop> {
        self.taught.origins.iter().chain(&self.accepted).nth(cell as usize).copied()
    }
}

#[derive(Clone, PartialEq)]
struct TaughtInputs {
    config: FeatureConfig,
    /// Of the good images and of what is painted out. Other images come and go without changing it.
    key: u64,
}

#[derive(Clone, PartialEq)]
struct DetectorInputs {
    taught: u64,
    accepted: Vec<ImageId>,
    false_alarms: FalseAlarms,
}

#[derive(Clone, Copy)]
pub(super) struct DetectorStages {
    pub taught: Memo<Option<Arc<Taught>>>,
    pub detector: Memo<Option<Arc<Detector>>>,
    teaching: Stage<TaughtInputs, Taught>,
    adjusting: Stage<DetectorInputs, Detector>,
}

/// The library, once it has caught up with the document.
pub(super) async fn settled(library: LibraryStage) -> Result<Arc<Library>> {
    until(move || !library.is_working()).await;
    library.require()
}

fn crops(origins: &[CellOrigin], images: &[ImageId]) -> Vec<Crop> {
    origins.iter().map(|origin| Crop { image: images[origin.image], rect: origin.rect }).collect()
}

impl DetectorStages {
    pub fn new(
        services: Services,
        document: DocumentState,
        library: LibraryStage,
        refinement: Refinement,
        parts: Memo<Parts>,
    ) -> Self {
        let good = Memo::new(move |_| parts.read().good.clone());
        let inputs = move || {
            let good = Some(good.get()).filter(|good| good.len() >= MIN_GOOD_IMAGES)?;
            let shown = library.shown().filter(|shown| shown.config == document.config.read().fast())?;
            let config = refinement.config_for(&shown, good.iter().copied());
            Some(TaughtInputs { config, key: key_of(&(good, &document.settings.read().defects.outside)) })
        };
        let teach = async move |run: &Run<TaughtInputs, Taught>| {
            let library = settled(library).await?;
            let set = GoodSet { config: run.inputs.config.clone(), ..document.content.read().good_set() };
            let images = Vec::from_iter(set.images.iter().map(|good| library.images[good.image]));
            let mut attachments = Attachments::default();
            let job = LearnGood { store: library.attach(&set.config, &mut attachments), set };
            let reply = services.pool.reporting_to(run.task).run_for_blob(job, attachments).await?;
            let learned = reply.output;
            Ok(Arc::new(Taught {
                model: TrainedModel::new(reply.blob, learned.facts),
                origins: crops(&learned.origins, &library.images),
                calibration: learned.calibration,
                scores: images.into_iter().zip(learned.scores).collect(),
                map: learned.map,
                mapped: crops(&learned.mapped, &library.images),
            }))
        };
        let teaching = Stage::new(services.tasks, "Learning what is good", inputs, teach);
        let taught = teaching.latest_while(move |made, _| {
            good.read().len() >= MIN_GOOD_IMAGES && made.config.fast() == document.config.read().fast()
        });

        let inputs = move || {
            let taught = teaching.current()?;
            let shown = library.shown()?;
            let mut accepted = parts.read().accepted.clone();
            accepted.retain(|&image| shown.image_has_features(taught.config(), image));
            Some(DetectorInputs {
                taught: taught.key(),
                accepted,
                false_alarms: document.settings.read().defects.false_alarms,
            })
        };
        let adjust = async move |run: &Run<DetectorInputs, Detector>| {
            let DetectorInputs { ref accepted, false_alarms, .. } = run.inputs;
            let library = settled(library).await?;
            let taught = among_inputs(teaching.latest()).await;
            let positions = Vec::from_iter(accepted.iter().filter_map(|&image| library.position(image)));
            let mut attachments = Attachments::default();
            let job = AdjustDetector {
                model: taught.model.attach(&mut attachments),
                calibration: taught.calibration.clone(),
                false_alarms,
                store: library.attach_images(taught.config(), &positions, &mut attachments),
            };
            let reply = services.pool.run_for_blob(job, attachments).await?;
            Ok(Arc::new(Detector {
                model: Arc::new(TrainedModel::new(reply.blob, taught.model.facts.clone())),
                limit: limit_for(&taught.calibration, false_alarms),
                memory: key_of(&(taught.key(), accepted)),
                accepted: crops(&reply.output, accepted),
                taught,
            }))
        };
        let adjusting = Stage::new(services.tasks, "Setting the limit", inputs, adjust);
        let detector = adjusting.latest_while(move |_, _| taught.read().is_some());
        Self { taught, detector, teaching, adjusting }
    }

    /// That of the document as it is now.
    pub fn current(self) -> Option<Arc<Detector>> {
        self.adjusting.current()
    }

    pub fn is_working(self) -> bool {
        self.teaching.is_working() || self.adjusting.is_working()
    }
}
