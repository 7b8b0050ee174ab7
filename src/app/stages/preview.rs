//! The model's mask for the image in view.

use super::document::DocumentState;
use super::services::Services;
use super::training::{ModelInUse, Training};
use crate::platform::blobs::Attachments;
use crate::platform::reactive::effect;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::imaging::Rect;
use textonic::jobs::FeatureStore;
use textonic::jobs::preview::{Preview, Previewed};
use textonic::labels::ClassId;
use textonic::model::Detail;
use textonic::project::ImageId;

/// The part in view is classified first if the image is this many times as large.
const PARTS_PER_DRAFT: u64 = 4;

#[derive(Clone, PartialEq)]
struct PreviewInputs {
    in_use: ModelInUse,
    image: ImageId,
    /// The image's position in the library.
    position: usize,
    detail: Detail,
    /// In place of the class's own.
    sensitivity: Option<(ClassId, i8)>,
}

#[derive(PartialEq)]
pub struct MaskPreview {
    pub image: ImageId,
    pub result: Previewed,
}

/// What is on the screen.
#[derive(Clone, Copy)]
pub struct Viewing {
    pub image: Signal<Option<ImageId>>,
    pub part: StoredValue<Option<Rect>>,
    pub dragged_sensitivity: RwSignal<Option<(ClassId, i8)>>,
}

/// The latest preview, which may be of another image or an earlier model.
pub fn preview_stage(
    services: Services,
    document: DocumentState,
    training: Training,
    viewing: Viewing,
) -> Memo<Option<Arc<MaskPreview>>> {
    let tried_sensitivity = RwSignal::new(None);
    let inputs = move || {
        let image = viewing.image.get().filter(|_| !document.is_whole())?;
        let in_use = training.for_image(image)?;
        let position = in_use.library.position(image)?;
        let detail = document.settings.read().training.detail;
        Some(PreviewInputs { in_use, image, position, detail, sensitivity: tried_sensitivity.get() })
    };
    let work = async move |run: &Run<PreviewInputs, MaskPreview>| {
        let PreviewInputs { ref in_use, image, position, detail, sensitivity } = run.inputs;
        let segment = async |part: Option<Rect>| {
            let mut attachments = Attachments::default();
            let originals = vec![document.attach_original(image, &mut attachments)];
            let features = in_use.library.attach_images(&in_use.model.facts.config, &[position], &mut attachments);
            let store = FeatureStore { originals, ..features };
            let mut model = in_use.model.attach(&mut attachments);
            model.sensitivities.extend(sensitivity);
            let job = Preview { store, model, detail, part };
            Ok(Arc::new(MaskPreview { image, result: services.pool.run(job, attachments).await? }))
        };
        let pixels = in_use.library.index.layouts[position].area.pixels();
        let is_worth_a_draft =
            |part: &Rect| in_use.model.facts.has_pixel_stage && PARTS_PER_DRAFT * part.pixels() <= pixels;
        if let Some(part) = viewing.part.get_value().filter(is_worth_a_draft) {
            run.draft(segment(Some(part)).await?);
        }
        segment(None).await
    };
    let is_included = move |image| document.image(image).is_some_and(|entry| !entry.excluded);
    let stage = Stage::new(services.tasks, SILENT, inputs, work);
    // A slider may move faster than masks are made. If each step dropped the one before, none would be shown.
    effect(move || {
        let dragged = viewing.dragged_sensitivity.get();
        if dragged != tried_sensitivity.get() && (dragged.is_none() || !stage.is_working()) {
            tried_sensitivity.set(dragged);
        }
    });
    stage.latest_while(move |made, _| training.model.read().is_some() && is_included(made.image))
}
