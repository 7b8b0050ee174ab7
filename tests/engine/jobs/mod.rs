//! The workers' jobs, sent as the page sends them, on pictures whose right answers are known.

mod exporting;
mod host;
mod importing;
mod learning;
mod mapping;
mod preview;
mod rasterising;

use crate::support::{self, config, mosaic, texture, whole_label};
use host::FakeHost;
use textonic::features::FeatureConfig;
use textonic::imaging::{self, Mask, Picture};
use textonic::jobs::importing::{ExtractFeatures, ImageToExtract};
use textonic::jobs::learning::Train;
use textonic::jobs::{self, FeatureStore, ModelPart, Original, Pack, PackedImage};
use textonic::labels::{Label, Layer, PatchRef, SampleIndex};
use textonic::project::{Document, FileId, ImageId};
use textonic::train::Effort;

/// The images of each kind in [`Project::of_textures`].
const PER_KIND: usize = 6;
const PATCH: usize = 16;

fn png(picture: &Picture) -> Vec<u8> {
    imaging::encode_png(picture, None).unwrap()
}

fn attach_original(host: &mut FakeHost, bytes: Vec<u8>) -> Original {
    Original { id: ImageId { file: FileId::of(&bytes), page: 0 }, file: host.attach(bytes), is_split: false }
}

/// Labelled images whose features a job has extracted.
struct Project {
    host: FakeHost,
    document: Document,
    originals: Vec<Original>,
    store: FeatureStore,
}

impl Project {
    fn new(config: FeatureConfig, images: Vec<(Picture, Layer)>) -> Self {
        let mut host = FakeHost::default();
        let originals: Vec<_> = images.iter().map(|(picture, _)| attach_original(&mut host, png(picture))).collect();
        let (document, _) = support::project(config.clone(), images);
        let images =
            originals.iter().map(|original| ImageToExtract { original: original.clone(), earlier_preview: None });
        let pack = host.run(ExtractFeatures { config: config.clone(), images: images.collect(), previews: true });
        let images = pack.output.into_iter().map(Result::unwrap);
        let images = images.map(|image| PackedImage {
            pack: 0,
            span: image.image_features,
            has_empty_pixels: image.empty.any(),
            tokens: None,
        });
        let store = FeatureStore {
            config,
            images: images.collect(),
            packs: vec![Pack { key: 1, part: pack.blob }],
            originals: originals.iter().cloned().map(Ok).collect(),
        };
        Self { host, document, originals, store }
    }

    /// Whole images of three kinds, one kind after the other. A kind's number is its class.
    fn of_textures() -> Self {
        let images = itertools::iproduct!(0..3, 0..PER_KIND as u64);
        let images = images.map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
        Self::new(FeatureConfig::default(), images.collect())
    }

    /// Three fully labelled mosaics, in patches.
    fn of_mosaics() -> Self {
        let labelled = |(picture, truth): (Picture, Mask)| {
            (picture, Layer::from_plane(&truth, |kind| Some(Label::direct(kind.into()))))
        };
        Self::new(config("riu2:8,1+16,2", Some(PATCH)), (0..3).map(mosaic).map(labelled).collect())
    }

    fn sample_index(&self) -> SampleIndex {
        SampleIndex::new(self.document.images.values().map(|entry| self.document.layout(entry)).collect()).unwrap()
    }

    fn patch_refs(&self) -> Vec<PatchRef> {
        let index = self.sample_index();
        index.patch_refs(&index.all())
    }

    /// The class of each sample.
    fn truths(&self) -> Vec<u16> {
        let layouts = self.sample_index().layouts;
        let labels = self.document.labels.values().zip(&layouts).flat_map(|(layer, layout)| layer.patch_labels(layout));
        labels.map(|label| label.unwrap().class).collect()
    }

    fn train(&mut self) -> ModelPart {
        let training_spec = self.document.training_spec();
        let part = self.host.run(Train { store: self.store.clone(), training_spec, effort: Effort::Full }).blob;
        ModelPart { key: part.blob.into(), part, sensitivities: Default::default() }
    }
}

#[test]
fn a_request_that_cannot_be_read_is_answered_with_an_error() {
    for request in [&[][..], &[255; 3]] {
        let answer = jobs::answer(request, &FakeHost::default());
        assert!(jobs::decode::<textonic::Result<()>>(&answer).unwrap().is_err());
    }
}
