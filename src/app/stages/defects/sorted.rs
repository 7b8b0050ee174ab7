//! The flaws on a map, with their kinds, and the model that tells those.

use super::Parts;
use super::detector::DetectorStages;
use super::findings::Findings;
use crate::draw::tiles::Crop;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::stage::{Run, Stage, among_inputs};
use crate::stages::document::DocumentState;
use crate::stages::services::Services;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::imaging::Rect;
use textonic::jobs::defects::SortFlaws;
use textonic::labels::ClassId;
use textonic::learn::defects::SmallMap;
use textonic::train::defects::{NamedFlaw, named_kinds};

pub struct SortedFlaw {
    /// Its outline's rectangle.
    pub crop: Crop,
    /// By the person, or else by the model.
    pub kind: Option<ClassId>,
    pub is_named: bool,
}

pub struct Sorted {
    /// The key of the file that the flaws were found with.
    pub(super) detector: u64,
    pub model: Arc<TrainedModel>,
    pub flaws: Vec<SortedFlaw>,
    pub map: Option<SmallMap>,
}

impl Sorted {
    pub fn flaw_at(&self, image: textonic::project::ImageId, rect: Rect) -> Option<&SortedFlaw> {
        self.flaws.iter().find(|flaw| flaw.crop == Crop { image, rect })
    }
}

#[derive(Clone, Copy)]
pub(super) struct SortedStage {
    /// Its inputs are a key of the findings, the names and the classes.
    pub stage: Stage<u64, Sorted>,
    pub latest: Memo<Option<Arc<Sorted>>>,
}

impl SortedStage {
    pub fn new(
        services: Services,
        document: DocumentState,
        parts: Memo<Parts>,
        stages: DetectorStages,
        findings: Findings,
    ) -> Self {
        let inputs = move || {
            let findings = findings.key()?;
            let content = document.content.read();
            let parts = parts.read();
            let labels = Vec::from_iter(parts.inspected.iter().map(|(image, _)| content.labels.get(image)));
            Some(key_of(&(findings, labels, &content.classes)))
        };
        let work = async move |_: &Run<u64, Sorted>| {
            let detector = among_inputs(stages.detector.get()).await;
            let mut flaws = Vec::new();
            let mut rows = Vec::new();
            let mut named = Vec::new();
            findings.with(|found| {
                let content = document.content.read();
                for (group, &(image, _)) in (0..).zip(&parts.read().inspected) {
                    let Some(finding) = found.get(&image).filter(|own| own.score > detector.limit) else { continue };
                    let layer = content.labels.get(&image).cloned().unwrap_or_default();
                    let kinds = named_kinds(&finding.flaws, &layer, |class| content.is_kind(class));
                    for (flaw, kind) in finding.flaws.iter().zip(kinds) {
                        let crop = Crop { image, rect: flaw.rect };
                        flaws.push(SortedFlaw { crop, kind, is_named: kind.is_some() });
                        rows.push(flaw.row.clone());
                        named.extend(kind.map(|kind| NamedFlaw { row: flaw.row.clone(), kind, group }));
                    }
                }
            });
            let mut attachments = Attachments::default();
            let job = SortFlaws {
                model: detector.model.attach(&mut attachments),
                rows,
                named,
                classes: document.classes.get(),
            };
            let reply = services.pool.run_for_blob(job, attachments).await?;
            flaws.iter_mut().zip(reply.output.kinds).for_each(|(flaw, told)| flaw.kind = flaw.kind.or(told));
            let model = Arc::new(TrainedModel::new(reply.blob, reply.output.facts));
            Ok(Arc::new(Sorted { detector: detector.model.file.key, model, flaws, map: reply.output.map }))
        };
        let stage = Stage::new(services.tasks, "Sorting the flaws", inputs, work);
        Self { stage, latest: stage.latest_while(move |_, _| stages.detector.read().is_some()) }
    }
}
