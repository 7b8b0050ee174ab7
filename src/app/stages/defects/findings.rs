//! Each inspected image's score and flaws. After a change, only those are inspected again that it can affect.

use super::Parts;
use super::detector::{Detector, DetectorStages, settled};
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::stage::{Run, Stage, among_inputs};
use crate::stages::library::LibraryStage;
use crate::stages::refinement::Refinement;
use crate::stages::services::Services;
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use textonic::jobs::defects::InspectParts;
use textonic::model::Flaw;
use textonic::project::ImageId;

const INSPECTING: &str = "Inspecting";
const BATCH: BatchSize = BatchSize { max_items: 8, max_weight: u64::MAX };
/// Of one image's flaws, only the worst are listed and named.
const MAX_FLAWS: usize = 12;
/// While the network works, images are inspected as soon as so many more have been seen by it.
const ARRIVALS: usize = 16;

#[derive(Clone)]
pub struct Finding {
    /// Not divided by any limit.
    pub score: f32,
    /// For the limit that it was made with.
    pub flaws: Vec<Flaw>,
    memory: u64,
    limit: f32,
}

impl Finding {
    fn holds_for(&self, detector: &Detector) -> bool {
        let has_no_flaws = self.score <= self.limit.min(detector.limit);
        self.memory == detector.memory && (self.limit == detector.limit || has_no_flaws)
    }
}

#[derive(Clone, PartialEq)]
struct Inputs {
    detector: u64,
    images: Arc<Vec<ImageId>>,
}

#[derive(Clone, Copy)]
pub(super) struct Findings {
    /// With the key of what the good images had taught. Scores from before that changed are in other units.
    found: RwSignal<(u64, HashMap<ImageId, Finding>)>,
    stages: DetectorStages,
    stage: Stage<Inputs, u64>,
}

impl Findings {
    pub fn new(
        services: Services,
        library: LibraryStage,
        refinement: Refinement,
        parts: Memo<Parts>,
        stages: DetectorStages,
    ) -> Self {
        let found = RwSignal::new((0, HashMap::<ImageId, Finding>::new()));
        let inputs = Memo::new(move |earlier: Option<&Option<Inputs>>| {
            let detector = stages.current()?;
            let shown = library.current()?;
            let inspected = parts.read().inspected.clone().into_iter().map(|(image, _)| image);
            let images =
                Vec::from_iter(inspected.filter(|&image| shown.image_has_features(detector.taught.config(), image)));
            let inputs = Inputs { detector: detector.model.file.key, images: Arc::new(images) };
            let is_nearly_it = |earlier: &Inputs| {
                let arrivals = inputs.images.len().checked_sub(earlier.images.len());
                earlier.detector == inputs.detector
                    && arrivals.is_some_and(|arrivals| (1..ARRIVALS).contains(&arrivals))
            };
            earlier
                .cloned()
                .flatten()
                .filter(|earlier| refinement.is_working() && is_nearly_it(earlier))
                .or(Some(inputs))
        });
        let work = async move |run: &Run<Inputs, u64>| {
            let library = settled(library).await?;
            let detector = among_inputs(stages.detector.get()).await;
            if found.read().0 != detector.taught.key() {
                found.set((detector.taught.key(), HashMap::new()));
            }
            let mut due =
                Vec::from_iter(run.inputs.images.iter().filter_map(|&image| Some((image, library.position(image)?))));
            found.with(|(_, known)| {
                due.retain(|(image, _)| !known.get(image).is_some_and(|finding| finding.holds_for(&detector)));
                // The top of the list comes first.
                let score = |image: &ImageId| known.get(image).map_or(f32::MAX, |finding| finding.score);
                due.sort_by(|(a, _), (b, _)| score(b).total_cmp(&score(a)));
            });
            let inspect = async |batch: Vec<(ImageId, usize)>| {
                let (images, positions): (Vec<ImageId>, Vec<usize>) = batch.into_iter().unzip();
                let mut attachments = Attachments::default();
                let store = library.attach_images(detector.taught.config(), &positions, &mut attachments);
                let job = InspectParts { model: detector.model.attach(&mut attachments), store, with_masks: false };
                let outcomes = services.pool.run(job, attachments).await?;
                let known = &mut found.write().1;
                // An image without a cell to inspect gets no score, and the viewer says why.
                for (image, (mut inspection, _)) in
                    images.into_iter().zip(outcomes).filter_map(|(image, own)| Some((image, own.ok()?)))
                {
                    inspection.flaws.truncate(MAX_FLAWS);
                    let Detector { memory, limit, .. } = *detector;
                    known.insert(
                        image,
                        Finding { score: inspection.score * limit, flaws: inspection.flaws, memory, limit },
                    );
                }
                Ok(Vec::<()>::new())
            };
            Batches::new(due, BATCH, |_| 0).run(run.task, INSPECTING, services.pool.size(), inspect).await?;
            Ok(Arc::new(key_of(&(run.inputs.detector, &run.inputs.images))))
        };
        let stage = Stage::new(services.tasks, INSPECTING, move || inputs.get(), work);
        Self { found, stages, stage }
    }

    pub fn with<R>(self, read: impl FnOnce(&HashMap<ImageId, Finding>) -> R) -> R {
        let taught = self.stages.detector.get().map(|detector| detector.taught.key());
        let (key, found) = &*self.found.read();
        if taught == Some(*key) { read(found) } else { read(&HashMap::new()) }
    }

    /// Stands for all the findings, once they are complete.
    pub fn key(self) -> Option<u64> {
        self.stage.current().map(|key| *key)
    }

    pub fn is_working(self) -> bool {
        self.stage.is_working()
    }
}
