//! The stages of a project that finds defects.
//!
//! ```text
//! good images -> taught -> detector -> findings -> sorted
//!                       ^ the limit and false alarms       ^ the names of flaws
//! ```

mod detector;
mod findings;
mod sorted;

pub use detector::{Detector, Taught};
pub use findings::Finding;
pub use sorted::Sorted;

use super::document::DocumentState;
use super::library::LibraryStage;
use super::refinement::Refinement;
use super::services::Services;
use super::training::TrainedModel;
use crate::platform::reactive::until;
use detector::DetectorStages;
use findings::Findings;
use leptos::prelude::*;
use sorted::SortedStage;
use std::sync::Arc;
use textonic::project::{ImageId, PartRole};
use textonic::train::defects::MIN_GOOD_IMAGES;
use textonic::{Result, error};

/// The included images by their roles, in their canonical order.
#[derive(Clone, Default, PartialEq)]
pub struct Parts {
    pub good: Vec<ImageId>,
    pub accepted: Vec<ImageId>,
    /// With whether each is known to have a defect.
    pub inspected: Vec<(ImageId, Option<bool>)>,
}

#[derive(Clone, Copy)]
pub struct Defects {
    pub parts: Memo<Parts>,
    /// These are the latest, and may be from before the last edit.
    pub taught: Memo<Option<Arc<Taught>>>,
    pub detector: Memo<Option<Arc<Detector>>>,
    pub sorted: Memo<Option<Arc<Sorted>>>,
    /// With the kinds, once those have caught up.
    pub model: Memo<Option<Arc<TrainedModel>>>,
    stages: DetectorStages,
    findings: Findings,
    sorting: SortedStage,
    library: LibraryStage,
    refinement: Refinement,
}

impl Defects {
    pub fn new(services: Services, document: DocumentState, library: LibraryStage, refinement: Refinement) -> Self {
        let parts = Memo::new(move |_| {
            let mut parts = Parts::default();
            if document.finds_defects() {
                let content = document.content.read();
                for (id, _) in content.included() {
                    match content.part_role(id) {
                        PartRole::Good => parts.good.push(id),
                        PartRole::Accepted => parts.accepted.push(id),
                        PartRole::Inspected(truth) => parts.inspected.push((id, truth)),
                    }
                }
            }
            parts
        });
        let stages = DetectorStages::new(services, document, library, refinement, parts);
        let findings = Findings::new(services, library, refinement, parts, stages);
        let sorting = SortedStage::new(services, document, parts, stages, findings);
        let sorted = sorting.latest;
        let model = Memo::new(move |_| {
            let detector = stages.detector.get()?;
            let with_kinds = sorted.get().filter(|sorted| sorted.detector == detector.model.file.key);
            Some(with_kinds.map_or_else(|| detector.model.clone(), |sorted| sorted.model.clone()))
        });
        let DetectorStages { taught, detector, .. } = stages;
        Self { parts, taught, detector, sorted, model, stages, findings, sorting, library, refinement }
    }

    /// Reads the findings so far.
    pub fn with_findings<R>(self, read: impl FnOnce(&std::collections::HashMap<ImageId, Finding>) -> R) -> R {
        self.findings.with(read)
    }

    pub fn is_learning(self) -> bool {
        self.stages.is_working()
    }

    /// Waits for the model of the document as it is now.
    pub async fn finished(self) -> Result<Arc<TrainedModel>> {
        self.refinement.finished().await?;
        let is_working = move || self.is_learning() || self.findings.is_working() || self.sorting.stage.is_working();
        until(move || !self.library.is_working() && !is_working()).await;
        if self.parts.read().good.len() < MIN_GOOD_IMAGES {
            return Err(error!("there is no model yet: add at least {MIN_GOOD_IMAGES} good images"));
        }
        let sorted = self.sorting.stage.current().ok_or_else(|| error!("the model is not ready; press Resume"))?;
        Ok(sorted.model.clone())
    }
}
