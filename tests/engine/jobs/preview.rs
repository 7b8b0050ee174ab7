use super::{FakeHost, Project, attach_original, png};
use crate::support::{assert_close, config, grey, mosaic, noise, share_equal, texture, whole_label};
use itertools::iproduct;
use textonic::imaging::look::Look;
use textonic::imaging::{self, Framing, Mask, Rect};
use textonic::jobs::camera::{ClassifyFrame, FilterMask};
use textonic::jobs::preview::{Inspect, Magnify, Preview};
use textonic::labels::PatchRef;
use textonic::learn::monitor::FramePlan;
use textonic::model::Detail;

/// The truth of a mosaic, at the size of a mask that was found for it.
fn truth_like(found: &Mask, seed: u64) -> Mask {
    let (_, truth) = mosaic(seed);
    Mask::from_fn(found.width, found.height, |x, y| {
        truth.at(x * truth.width / found.width, y * truth.height / found.height)
    })
}

#[test]
fn a_preview_is_the_images_mask_at_its_own_size() {
    let mut project = Project::of_mosaics();
    let model = project.train();
    let mut store = project.store.clone();
    store.images.drain(..2);
    store.originals.drain(..2);
    let job = Preview { store, model, detail: Detail::Pixels, part: None };
    let preview = project.host.run(job).output;
    assert_eq!(preview.doubts.len(), 12 * 8);
    assert!(share_equal(&preview.mask.open().unwrap().data, &mosaic(2).1.data) > 0.85);
}

#[test]
fn a_close_up_is_the_originals_own_pixels_unless_it_must_shrink() {
    let mut host = FakeHost::default();
    let original = attach_original(&mut host, png(&grey(50, 20, |x, y| (x + 10 * y) as u8)));
    let magnify =
        |area, side| Magnify { original: original.clone(), area, side, look: Look::Plain, shown_channels: Vec::new() };
    let pixels = host.download(magnify(Rect { x: 3, y: 2, width: 2, height: 1 }, 100));
    assert_eq!(pixels, [23, 23, 23, 255, 24, 24, 24, 255]);
    let shrunk = host.run(magnify(Rect { x: 0, y: 0, width: 40, height: 20 }, 10));
    assert_eq!((shrunk.output, shrunk.blob.size()), ((10, 5), 10 * 5 * 4));
}

#[test]
fn the_inspector_shows_the_codes_that_its_pixels_give() {
    let images = vec![whole_label(noise(64, 64, 0), 0), whole_label(grey(64, 64, |_, _| 9), 0)];
    let mut project = Project::new(config("raw:4,1", Some(16)), images);
    let job = Inspect {
        store: project.store.clone(),
        original: project.originals[0].clone(),
        patch_ref: PatchRef { image: 0, patch: 5 },
        kin: vec![PatchRef { image: 1, patch: 5 }],
    };
    let inspected = project.host.run(job).output;
    let window = &inspected.window;
    assert_eq!((&*window.ring, window.bins, window.codes.width), ("raw:4,1", 16, 16));

    let mut histogram = [0.0; 16];
    for (y, x) in iproduct!(0..16, 0..16) {
        let level = |[dx, dy]: [f32; 2]| {
            let along = |at: usize, step: f32| ((at + window.margin) as f32 + step).round() as usize;
            window.grey.at(along(x, dx), along(y, dy))
        };
        let bits =
            window.offsets.iter().enumerate().map(|(bit, &offset)| u32::from(level(offset) >= level([0.0; 2])) << bit);
        let code = window.codes.at(x, y);
        assert_eq!(code.pattern, bits.sum::<u32>(), "at {x}, {y}");
        histogram[usize::from(code.bin)] += 1.0 / 256.0;
    }
    assert_close(&inspected.features, &histogram, 0.02);
    assert_eq!(inspected.kin_features.unwrap()[15], 1.0, "in a flat image every neighbour equals the centre");
}

#[test]
fn a_frame_is_classified_and_comes_back_only_if_it_is_novel() {
    let mut project = Project::of_textures();
    let model = project.train();
    let plan = FramePlan { snapshot_above: Some(1.0) };
    let job = || ClassifyFrame { model: model.clone(), framing: Framing::default(), plan: plan.clone() };
    let host = &mut project.host;

    host.frame = Some(texture(1, 2));
    let known = host.run(job());
    assert!(known.output.observation.shares[1] > 0.9 && known.output.raw_mask.is_none());
    assert_eq!((known.output.observation.needs_snapshot, known.blob.size()), (false, 0));

    let checks = grey(64, 64, |x, y| if (x / 8 + y / 8) % 2 == 0 { 0 } else { 255 });
    host.frame = Some(checks.clone());
    let novel = host.run(job());
    assert!(novel.output.observation.needs_snapshot);
    assert_eq!(imaging::decode(&host.bytes(&novel.blob), 0).unwrap(), checks);
}

#[test]
fn a_frames_mask_is_filtered_in_the_worker() {
    let mut project = Project::of_mosaics();
    let model = project.train();
    let mut filter = None;
    // The scene moves once, and the mask follows when a second frame confirms it.
    for (seen, shown) in [(0, 0), (2, 0), (2, 2)] {
        project.host.frame = Some(mosaic(seen).0);
        let plan = FramePlan { snapshot_above: None };
        let classified =
            project.host.run(ClassifyFrame { model: model.clone(), framing: Framing::default(), plan }).output;
        let filtered = project.host.run(FilterMask { filter, raw_mask: classified.raw_mask.unwrap() }).output;
        filter = Some(filtered.filter);
        let mask = &filtered.mask;
        assert!(share_equal(&mask.data, &truth_like(mask, shown).data) > 0.85, "seeing {seen}");

        let (_, truth) = mosaic(seen);
        let share = |class: u8| truth.data.iter().filter(|&&id| id == class).count() as f32 / truth.data.len() as f32;
        assert_close(&classified.observation.shares, &[0, 1, 2].map(share), 0.06);
    }
}
