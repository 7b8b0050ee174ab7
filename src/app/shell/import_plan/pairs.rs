//! A few images, each beside itself with its mask in the colours of the matched classes.

use super::proposal::Proposal;
use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::Scaling;
use crate::draw::sprite::{self, TRANSPARENT};
use crate::draw::surface::Surface;
use crate::platform::blobs::Attachments;
use crate::platform::tasks::SILENT;
use crate::project::{OpenProject, PendingImport, use_project};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::mask_classes::Matching;
use textonic::exchange::mask_source::PendingMask;
use textonic::exchange::names::file_name;
use textonic::imaging::mask::MaskValue;
use textonic::imaging::{Picture, Plane, Rect};
use textonic::jobs::Original;
use textonic::jobs::preview::Magnify;
use textonic::project::ImageId;

const PAIRS: usize = 3;
/// The long side of a picture, in pixels.
const SIDE: usize = 240;
const MASK_ALPHA: u8 = 170;

type Pixels = Plane<sprite::Rgba>;

pub fn view(pending: &Arc<PendingImport>, proposal: &Arc<Proposal>, matching: RwSignal<Matching>) -> AnyView {
    let project = use_project();
    // A mask of one value shows nothing of how it fits.
    let telling: Vec<_> = pending.masks.iter().filter(|(_, mask)| mask.values.len() > 1).collect();
    let masks = if telling.is_empty() { pending.masks.iter().collect() } else { telling };
    let pair = |(index, mask): &&(usize, PendingMask)| {
        let label = &pending.plan.masks[*index];
        let (width, height) = mask.size;
        let values = mask.reduced(Picture::fitted_size(width, height, SIDE.min(width.max(height))));
        let picture = RwSignal::new(None);
        let image = label.image;
        let own = pending.clone();
        project.tasks.start(SILENT, async move |_| {
            picture.try_set(Some(pixels(project, &own, image, Rect { x: 0, y: 0, width, height }).await?));
            Ok(())
        });
        let proposal = proposal.clone();
        let tint = move || {
            let matching = matching.read();
            let colour = |value: MaskValue| proposal.colour(*matching.get(&value)?);
            Some(values.map(|value| colour(value).map_or(TRANSPARENT, |colour| sprite::rgba(colour, MASK_ALPHA))))
        };
        view! {
            <figure>
                {canvas(picture, || None)} {canvas(picture, tint)}
                <figcaption title=label.path.clone()>{file_name(&label.path).to_owned()}</figcaption>
            </figure>
        }
    };
    let shown = masks.iter().step_by(masks.len().div_ceil(PAIRS)).map(pair);
    view! {
        <div class="plan-pairs" data-testid="pairs">
            {shown.collect_view()}
        </div>
    }
    .into_any()
}

async fn pixels(project: OpenProject, pending: &PendingImport, id: ImageId, area: Rect) -> Result<Pixels> {
    let mut attachments = Attachments::default();
    let offered = pending.offer.files.iter().find(|file| file.picture.as_ref().is_some_and(|own| own.id == id.file));
    let original = match offered {
        Some(file) => Original { id, file: attachments.add(&file.bytes), is_split: false },
        None => project.document.attach_original(id, &mut attachments)?,
    };
    let job = Magnify { original, area, side: SIDE, look: Default::default(), shown_channels: Vec::new() };
    let reply = project.pool.run_for_blob(job, attachments).await?;
    let (width, height) = reply.output;
    Ok(Plane { width, height, data: reply.blob.bytes().await?.as_chunks().0.to_vec() })
}

fn canvas(picture: RwSignal<Option<Pixels>>, tint: impl Fn() -> Option<Pixels> + 'static) -> AnyView {
    let surface = Surface::new();
    surface.draw(move |pen| {
        for layer in picture.get().into_iter().chain(tint()) {
            let whole = Area::of_pixels(layer.width, layer.height);
            let area = Transform::fitting(whole, pen.size, 0.0).area(whole);
            pen.picture(&sprite::from_pixels(&layer.data, layer.width), area, Scaling::Smooth);
        }
    });
    view! { <canvas aria-hidden="true" node_ref=surface.node></canvas> }.into_any()
}
