//! Jobs whose results are looked at: masks for the screen, close-ups, the inspector and camera frames.

use super::{FeatureStore, Host, Job, ModelPart, Original, store};
use crate::Result;
use crate::features::{Family, Mapper, Operator, prepared};
use crate::features::{FeatureSource, FeatureTransform};
use crate::imaging::{Levels, Mask, Picture, Plane, Rect, look::Look, mirror};
use crate::labels::PatchRef;
use crate::learn::monitor::{FramePlan, Observation};
use crate::math;
use crate::model::Detail;
use serde::{Deserialize, Serialize};

/// The mask of the shelf's one image, at a size for the screen.
#[derive(Serialize, Deserialize)]
pub struct Preview {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub original: Original,
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub mask: Mask,
    /// For each patch, how narrowly its class won, from 0 (clearly) to 1.
    pub doubts: Vec<f32>,
}

impl Job for Preview {
    type Output = Previewed;

    fn run(self, host: &dyn Host) -> Result<Previewed> {
        let model = self.model.load(host)?;
        let image_features = self.store.open(host).image_features(0)?;
        let layout = image_features.layout;
        let probabilities = model.probabilities(&image_features, self.detail);
        let side = (4 * layout.grid.cols().max(layout.grid.rows())).clamp(900, 2048);
        let size = Picture::fitted_size(layout.width, layout.height, side);
        let mask = model
            .segment(&image_features, &probabilities, self.detail, size, &|| store::picture(host, &self.original))?;
        Ok(Previewed { mask, doubts: math::rows(&probabilities).map(|shares| 1.0 - math::margin(shares)).collect() })
    }
}

/// Part of an original as RGBA, at most `side` pixels long.
#[derive(Serialize, Deserialize)]
pub struct Magnify {
    pub original: Original,
    pub area: Rect,
    pub side: usize,
    pub look: Look,
}

impl Job for Magnify {
    /// The width and height of the pixels in the blob.
    type Output = (usize, usize);

    fn run(self, host: &dyn Host) -> Result<(usize, usize)> {
        let whole = store::picture(host, &self.original)?;
        let part = whole.cropped(self.area);
        let part = part.shrunk_for(part.width.max(part.height), self.side);
        host.emit(&self.look.render(&part, &whole));
        Ok((part.width, part.height))
    }
}

/// What the first ring of the features sees around one patch.
#[derive(Serialize, Deserialize)]
pub struct Inspect {
    pub store: FeatureStore,
    pub original: Original,
    pub patch_ref: PatchRef,
    /// Samples of its class, to compare with.
    pub kin: Vec<PatchRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspected {
    /// The ring in the spec's notation.
    pub ring: String,
    /// Where each neighbour lies.
    pub offsets: Vec<[f32; 2]>,
    /// Pixels of the scaled image, with a margin that the ring can reach into.
    pub grey: Plane<u8>,
    pub margin: usize,
    /// The code and the bin of each pixel inside the margin.
    pub codes: Plane<(u32, u16)>,
    pub bins: usize,
    pub features: Vec<f32>,
    pub kin_features: Option<Vec<f32>>,
}

impl Job for Inspect {
    type Output = Inspected;

    fn run(self, host: &dyn Host) -> Result<Inspected> {
        let store = self.store.open(host);
        let config = &self.store.config;
        let operator = |family: &Family| if let Family::Lbp(operator) = family { Some(*operator) } else { None };
        let operator = config.spec().families().iter().find_map(operator).unwrap_or(Operator::riu2(8, 1.0));
        let picture = store::picture(host, &self.original)?;
        let working = config.working(&picture);
        let margin = operator.ring.margin();
        let patch = config.layout(picture.width, picture.height).grid.rect(self.patch_ref.patch as usize);
        let side = patch.width.max(patch.height).clamp(16, 32);
        let corner = [(patch.x, patch.width), (patch.y, patch.height)]
            .map(|(at, len)| (at + len / 2) as isize - (side / 2) as isize);
        let levels = Levels::grey(&working, config.range);
        let smooth = prepared(&levels, operator.ring);
        let codes = operator.code_image(&levels);
        let source = |x: usize, y: usize, shift: usize| {
            (
                mirror(corner[0] + x as isize - shift as isize, working.width),
                mirror(corner[1] + y as isize - shift as isize, working.height),
            )
        };
        let grey = Plane::from_fn(side + 2 * margin, side + 2 * margin, |x, y| {
            let (x, y) = source(x, y, margin);
            ((f32::from(smooth.at(x, y)) - smooth.black) * 255.0 / smooth.span).round() as u8
        });
        let mapper = Mapper::new(operator.mapping, operator.ring.points);
        let codes = Plane::from_fn(side, side, |x, y| codes.at(source(x, y, 0).0, source(x, y, 0).1))
            .map(|code| (code, mapper.bin(code)));
        let mean = |patch_refs: &[PatchRef]| {
            Ok(math::mean(store.reader().rows(patch_refs, &FeatureTransform::first(config.spec().dims()))?.view())
                .to_vec())
        };
        Ok(Inspected {
            ring: format!("{}:{},{}", operator.mapping, operator.ring.points, operator.ring.radius),
            offsets: (0..operator.ring.points)
                .map(|p| operator.ring.offset(p as f64).map(|along| along as f32))
                .collect(),
            bins: operator.mapping.bins(operator.ring.points),
            features: mean(&[self.patch_ref])?,
            kin_features: (!self.kin.is_empty()).then(|| mean(&self.kin)).transpose()?,
            grey,
            margin,
            codes,
        })
    }
}

/// The left, top, right and bottom of a region of interest, as shares of the frame.
pub type Region = [f32; 4];

/// What is taken of a frame, alike for classifying and for teaching.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Framing {
    pub region: Option<Region>,
    /// Scales the frame, for a model at native scale whose training images had finer or coarser pixels.
    pub zoom: Option<f32>,
}

impl Framing {
    pub(super) fn take(self, host: &dyn Host) -> Result<Picture> {
        let mut frame = host.frame()?;
        if let Some([left, top, right, bottom]) = self.region {
            let along = |from: f32, to: f32, len: usize| {
                let start = ((from * len as f32) as usize).min(len - 1);
                (start, ((to * len as f32).ceil() as usize).clamp(start + 1, len) - start)
            };
            let (x, width) = along(left, right, frame.width);
            let (y, height) = along(top, bottom, frame.height);
            frame = frame.cropped(Rect { x, y, width, height });
        }
        if let Some(zoom) = self.zoom.filter(|&zoom| zoom != 1.0) {
            let side = (frame.width.max(frame.height) as f32 * zoom) as usize;
            let (width, height) = Picture::fitted_size(frame.width, frame.height, side.max(16));
            frame = frame.resized(width, height);
        }
        Ok(frame)
    }
}

/// The worker's step of [`crate::learn::monitor`]. A frame that needs a snapshot goes back in the blob as a PNG.
#[derive(Serialize, Deserialize)]
pub struct ClassifyFrame {
    pub model: ModelPart,
    pub framing: Framing,
    pub plan: FramePlan,
}

impl Job for ClassifyFrame {
    type Output = Observation;

    fn run(self, host: &dyn Host) -> Result<Observation> {
        let model = self.model.load(host)?;
        let frame = self.framing.take(host)?;
        let observation = self.plan.classify(&model, &frame)?;
        if observation.needs_snapshot {
            host.emit(&crate::imaging::encode_png(&frame, None)?);
        }
        Ok(observation)
    }
}
