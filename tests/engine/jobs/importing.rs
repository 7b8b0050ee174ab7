use super::{FakeHost, attach_original, png};
use crate::support::{assert_refused, config, grey, noise};
use std::io::{Cursor, Write};
use textonic::exchange::mask_source::{MaskPage, MaskSource};
use textonic::exchange::plan::Entry;
use textonic::features::ImageFeatures;
use textonic::imaging::mask::MaskValue;
use textonic::imaging::synthetic::Paper;
use textonic::imaging::{self, Framing, Picture};
use textonic::jobs::importing::{
    ExtractFeatures, ImageToExtract, KeepFrame, MakePaper, MakePlan, Probe, Probed, ReadMasks, Unpack, Unpacked,
};
use textonic::jobs::opening::ParseRecords;
use textonic::jobs::{self, Original, Part};
use textonic::project::{FileId, ImageId, format};

/// Written by the zip crate, without compression.
fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn extract(originals: impl IntoIterator<Item = Original>, earlier_preview: Option<Part>) -> ExtractFeatures {
    let images =
        originals.into_iter().map(|original| ImageToExtract { original, earlier_preview: earlier_preview.clone() });
    ExtractFeatures { config: config("riu2:8,1", None), images: images.collect(), previews: true }
}

#[test]
fn small_files_are_told_apart_by_content_in_one_read() {
    let image = png(&noise(30, 20, 0));
    let files: [(&str, &[u8]); 6] = [
        ("misnamed.txt", &image),
        ("archive.png", &zip(&[("a", b"")])),
        ("model", include_bytes!("../../fixtures/version-1-images.textonic")),
        ("photo", include_bytes!("../../fixtures/checks.avif")),
        ("notes.txt", b"BMW parts"),
        ("cut.png", &image[..20]),
    ];
    let mut host = FakeHost::default();
    let files = files.map(|(name, bytes)| (name.to_owned(), host.attach(bytes))).into();
    let reply = host.run(Probe { files, copies: true });
    assert_eq!(host.reads(), 1);

    let Ok(Probed::Image { file, copy: Some(copy), headers, range: None }) = &reply.output[0] else {
        panic!("expected a copied 8-bit image, not {:?}", reply.output[0])
    };
    assert_eq!((*file, headers[0].width, headers[0].height), (FileId::of(&image), 30, 20));
    assert_eq!(host.bytes(&reply.part(copy)), image);
    assert_eq!(reply.output[1..5], [Probed::Zip, Probed::Model, Probed::NeedsBrowser, Probed::Other].map(Ok));
    assert!(reply.output[5].is_err());
}

#[test]
fn a_deleted_file_fails_alone() {
    let mut host = FakeHost::default();
    let parts = [0, 1].map(|seed| host.attach(png(&noise(8, 8, seed))));
    host.delete(&parts[0]);
    let files = parts.map(|part| ("a.png".to_owned(), part)).into();
    let output = host.run(Probe { files, copies: false }).output;
    assert!(matches!(output[..], [Err(_), Ok(Probed::Image { copy: None, .. })]), "{output:?}");
}

#[test]
fn an_image_larger_than_one_read_is_identified_by_all_its_bytes() {
    let mut image = b"P5 3000 2001 255 ".to_vec();
    image.resize(image.len() + 3000 * 2001, 7);
    assert!(image.len() as u64 > Probe::BYTES_AT_ONCE);
    let mut host = FakeHost::default();
    let files = vec![("large".to_owned(), host.attach(image.clone()))];
    let output = host.run(Probe { files, copies: false }).output;
    assert!(matches!(output[..], [Ok(Probed::Image { file, .. })] if file == FileId::of(&image)), "{output:?}");
}

#[test]
fn a_zip_gives_its_files_without_clutter_and_names_a_damaged_one() {
    let mut bytes = zip(&[("set\\a.txt", b"first"), ("__MACOSX/a", b"litter"), ("b.txt", b"second")]);
    let second = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[second] = b'S';
    let mut host = FakeHost::default();
    let part = host.attach(bytes.clone());
    let reply = host.run(Unpack(part));
    let Unpacked::Files(files) = &reply.output else { panic!("expected loose files") };
    assert_eq!(files.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["set/a.txt", "b.txt"]);
    assert_eq!(host.bytes(&reply.part(files[0].1.as_ref().unwrap())), b"first");
    assert_refused(files[1].1.clone(), "b.txt is damaged");

    let cut_short = host.attach(&bytes[..bytes.len() / 2]);
    assert_refused(host.try_run(Unpack(cut_short)), "cut short");
}

#[test]
fn a_zip_of_too_many_images_is_refused_from_its_directory() {
    let names: Vec<String> = (0..200_001).map(|number| format!("{number}.png")).collect();
    let mut files: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &b"x"[..])).collect();
    files.push(("labels.csv", b"image,label\n0.png,sand\n"));
    let mut host = FakeHost::default();
    let part = host.attach(zip(&files));
    assert_refused(host.try_run(Unpack(part)), "200001 images are past the limit");
    assert!(host.reads() < 1000, "{} reads", host.reads());
}

#[test]
fn a_project_file_gives_the_original_of_each_image() {
    let mut host = FakeHost::default();
    let part = host.attach(include_bytes!("../../fixtures/version-1.textonic-project"));
    let reply = host.run(Unpack(part));
    let Unpacked::Project { document, files, .. } = &reply.output else { panic!("expected a project") };
    assert!(!files.is_empty());
    assert_eq!(itertools::sorted(files.iter().map(|(file, _)| *file)).collect::<Vec<_>>(), document.files());
    for (file, span) in files {
        assert_eq!(FileId::of(&host.bytes(&reply.part(span))), *file);
    }
}

#[test]
fn stored_records_come_back_as_the_document_that_was_saved() {
    let mut project = super::Project::of_mosaics();
    let records = project.document.records();
    let saved = records.iter().map(format::encode).filter_map(|(key, text)| Some((key, text?)));
    assert_eq!(project.host.run(ParseRecords(saved.collect())).output, project.document);
    assert_refused(project.host.try_run(ParseRecords(vec![("classes".into(), "[".into())])), "classes: damaged");
}

#[test]
fn a_pack_holds_features_and_then_previews_and_passes_over_a_damaged_image() {
    let mut host = FakeHost::default();
    let files = [png(&grey(1280, 640, |_, _| 90)), b"no image".into(), png(&noise(40, 30, 0))];
    let originals = files.map(|bytes| attach_original(&mut host, bytes));
    let reply = host.run(extract(originals, None));
    let [Ok(flat), Err(_), Ok(small)] = &reply.output[..] else { panic!("only the second should fail") };
    assert!(small.image_features.end <= flat.preview.start);

    let features: ImageFeatures = jobs::decode(&host.bytes(&reply.part(&flat.image_features))).unwrap();
    assert_eq!((features.layout.width, features.layout.height), (1280, 640));
    for (extracted, size) in [(flat, (640, 320)), (small, (40, 30))] {
        let preview = imaging::decode(&host.bytes(&reply.part(&extracted.preview)), 0).unwrap();
        assert_eq!((preview.width, preview.height), size);
    }
}

#[test]
fn an_earlier_preview_is_used_again_only_if_it_is_large_enough() {
    let mut host = FakeHost::default();
    let original = attach_original(&mut host, png(&noise(64, 64, 0)));
    for (side, is_reused) in [(64, true), (32, false)] {
        let earlier = imaging::encode_jpeg(&grey(side, side, |_, _| 0)).unwrap();
        let part = host.attach(earlier.clone());
        let reply = host.run(extract([original.clone()], Some(part)));
        let preview = host.bytes(&reply.part(&reply.output[0].as_ref().unwrap().preview));
        assert_eq!(preview == earlier, is_reused);
    }
}

#[test]
fn the_later_pages_of_a_stack_share_one_read() {
    let mut stack = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut stack).unwrap();
    for width in 20..24 {
        encoder.write_image::<tiff::encoder::colortype::Gray8>(width, 20, &vec![0; 20 * width as usize]).unwrap();
    }
    let mut host = FakeHost::default();
    let first = attach_original(&mut host, stack.into_inner());
    let pages = (1..4).map(|page| Original { id: ImageId { page, ..first.id }, ..first.clone() });
    let reply = host.run(extract(pages, None));
    assert_eq!(host.reads(), 1);
    for (extracted, width) in itertools::zip_eq(&reply.output, 21..24) {
        let bytes = host.bytes(&reply.part(&extracted.as_ref().unwrap().image_features));
        assert_eq!(jobs::decode::<ImageFeatures>(&bytes).unwrap().layout.width, width);
    }
}

#[test]
fn a_mask_that_cannot_be_read_fails_alone() {
    let mut host = FakeHost::default();
    let files = [host.attach(png(&grey(10, 2, |x, _| if x < 4 { 3 } else { 8 }))), host.attach("no mask")];
    let sources = [0, 1].map(|entry| MaskSource::File(MaskPage { entry, page: 0 })).into();
    let output = host.run(ReadMasks { sources, parts: files.into_iter().enumerate().collect() }).output;
    let [Ok(mask), Err(_)] = &output[..] else { panic!("only the second should fail") };
    assert_eq!(mask.areas().collect::<Vec<_>>(), [(MaskValue::Id(3), 8), (MaskValue::Id(8), 12)]);
}

#[test]
fn a_file_past_the_size_limit_is_refused_before_it_is_read() {
    let mut host = FakeHost::default();
    let huge = Part { span: 0..2_000_000_000, ..host.attach("") };
    let entries = vec![Entry { path: "labels.csv".into(), ..Entry::default() }];
    let plan = host.run(MakePlan { entries, parts: [(0, huge)].into(), options: Default::default() }).output;
    assert!(plan.problems[0].text.contains("1 GB"), "{:?}", plan.problems);
    assert_eq!(host.reads(), 0);
}

#[test]
fn a_kept_frame_holds_exactly_the_framed_pixels() {
    let ramp = |left: usize, top: usize, width, height| grey(width, height, |x, y| (left + x + 3 * (top + y)) as u8);
    let mut host = FakeHost::default();
    assert_refused(host.try_run(KeepFrame(Framing::default())), "no frame");
    host.frame = Some(ramp(0, 0, 80, 40));
    let mut kept = |framing| -> Picture { imaging::decode(&host.download(KeepFrame(framing)), 0).unwrap() };
    assert_eq!(kept(Framing { region: Some([0.25, 0.5, 0.75, 1.0]), ..Framing::default() }), ramp(20, 20, 40, 20));
    assert_eq!(kept(Framing { region: Some([1.0; 4]), ..Framing::default() }), ramp(79, 39, 1, 1));
    let halved = kept(Framing { zoom: Some(0.5), ..Framing::default() });
    assert_eq!((halved.width, halved.height), (40, 20));
}

#[test]
fn each_sheet_of_paper_comes_back_in_its_place() {
    let sheets = vec![Paper { tx: 1, ty: 1, step: 0 }, Paper { tx: 6, ty: 2, step: 9 }];
    let mut host = FakeHost::default();
    let reply = host.run(MakePaper(sheets.clone()));
    for (sheet, span) in itertools::zip_eq(sheets, &reply.output) {
        assert_eq!(imaging::decode(&host.bytes(&reply.part(span)), 0).unwrap(), sheet.picture());
    }
}
