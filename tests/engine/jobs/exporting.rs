use super::{FakeHost, PATCH, Project, attach_original, png};
use crate::support::{config, grey, mosaic, noise, share_equal, texture, whole_label};
use itertools::Itertools;
use serde_json::json;
use std::io::{Cursor, Read};
use std::sync::Arc;
use textonic::exchange::feature_table::Captions;
use textonic::imaging::{self, Mask, Picture, PixelSize, Samples};
use textonic::jobs::exporting::{Basis, Coco, Features, Pages, Product, Render, Rendered, Subject, Zip};
use textonic::jobs::{Original, Part};
use textonic::labels::{Class, IGNORED, Label, Layer, Origin};
use textonic::learn::ranking::Thresholds;
use textonic::measure::{Geometry, ObjectSettings};

fn render(originals: &[Original], basis: Basis, products: &[Product]) -> Render {
    let subject = |original: &Original| Subject {
        name: "a.png".into(),
        stem: "a".into(),
        original: original.clone(),
        is_paged: false,
        labels: None,
        geometry: Geometry::in_pixels(192, 128),
    };
    let subjects = originals.iter().map(subject).collect();
    let classes = (0..3).map(|id| Class::new(id, format!("kind {id}"), &[])).collect();
    Render {
        subjects,
        basis,
        classes,
        products: products.to_vec(),
        thresholds: Thresholds::default(),
        shown_channels: Vec::new(),
        objects: ObjectSettings::default(),
    }
}

fn grey_values(file: &[u8]) -> Vec<u8> {
    let Samples::U8(values) = imaging::decode(file, 0).unwrap().samples else { panic!("expected 8 bits") };
    values
}

#[test]
fn labels_become_masks_patches_and_coco_without_what_is_ignored_or_suggested() {
    // From the left: a patch of class 4, one of class 7, and one that is half ignored and half suggested.
    let ids = Mask::from_fn(3 * PATCH, PATCH, |x, _| [4, 7, 255][x / PATCH]);
    let mut layer = Layer::default();
    let [four, seven, ignored] = [4, 7, IGNORED].map(|class| Some(Label::direct(class)));
    layer.push(16, [(16, four), (16, seven), (8, ignored), (8, Some(Label { class: 4, origin: Origin::Suggested }))]);
    let picture = grey(3 * PATCH, PATCH, |x, _| x as u8);
    let classes = vec![Class::new(4, "wet/dry", &[]), Class::new(7, "sand", &[])];
    let layout = config("riu2:8,1", Some(PATCH)).layout(picture.width, picture.height);

    let mut host = FakeHost::default();
    let original = attach_original(&mut host, png(&picture));
    let products = [Product::Ids, Product::PerClass, Product::Patches, Product::Coco];
    let mut job = Render { classes: classes.clone(), ..render(&[original], Basis::Labels(vec![layout]), &products) };
    job.subjects[0].labels = Some(Arc::new(layer));
    let reply = host.run(job);
    let rendered = reply.output[0].clone().unwrap();

    let only = |class: u8| ids.map(|id| if id == class { 255 } else { 0 }).data;
    let patch = |left: usize| Mask::from_fn(PATCH, PATCH, |x, _| (left + x) as u8).data;
    let expected = [
        ("ids/a.png", ids.data.clone()),
        ("per-class/wet_dry/a.png", only(4)),
        ("per-class/sand/a.png", only(7)),
        ("patches/wet_dry/a_x0_y0.png", patch(0)),
        ("patches/sand/a_x16_y0.png", patch(16)),
    ];
    let files = rendered.files.iter().map(|(path, span)| (&**path, grey_values(&host.bytes(&reply.part(span)))));
    assert_eq!(files.collect_vec(), expected);

    let coco = host.download(Coco { images: vec![rendered.annotated.unwrap()], classes });
    let coco: serde_json::Value = serde_json::from_slice(&coco).unwrap();
    assert_eq!(coco["annotations"].as_array().unwrap().len(), 2);
    assert_eq!(coco["annotations"][1]["bbox"], json!([16, 0, 16, 16]));
    assert_eq!(coco["annotations"][1]["segmentation"], json!({ "size": [16, 48], "counts": [256, 256, 256] }));
}

#[test]
fn a_model_gives_the_same_mask_from_stored_features_as_from_the_file() {
    let mut project = Project::of_mosaics();
    let model = project.train();
    let masks = [Some(project.store.clone().into()), None].map(|store| {
        let basis = Basis::Model { model: model.clone(), store };
        let reply = project.host.run(render(&project.originals[..1], basis, &[Product::Ids]));
        let rendered = reply.output[0].clone().unwrap();
        let ids = grey_values(&project.host.bytes(&reply.part(&rendered.files[0].1)));
        assert_eq!(rendered.areas.pixels, [0, 1, 2].map(|class| ids.iter().filter(|&&id| id == class).count() as u64));
        assert_eq!(rendered.row[1], format!("{:.6}", rendered.areas.pixels[0] as f64 / ids.len() as f64));
        ids
    });
    assert_eq!(masks[0], masks[1]);
    assert!(share_equal(&masks[0], &mosaic(0).1.data) > 0.85);
}

/// The exported ids of the project's first image with these labels over the result, and its figures.
fn final_ids(project: &mut Project, labels: Option<Layer>) -> (Vec<u8>, Rendered) {
    let basis = Basis::Model { model: project.train(), store: Some(project.store.clone().into()) };
    let mut job = render(&project.originals[..1], basis, &[Product::Ids]);
    job.classes = project.document.classes.clone();
    job.subjects[0].labels = labels.map(Arc::new);
    let reply = project.host.run(job);
    let rendered = reply.output[0].clone().unwrap();
    (grey_values(&project.host.bytes(&reply.part(&rendered.files[0].1))), rendered)
}

#[test]
fn direct_labels_overrule_the_result_and_what_is_ignored_is_in_no_share() {
    let mut project = Project::of_mosaics();
    let (alone, _) = final_ids(&mut project, None);
    // A line of one pixel, a label by cluster, and an ignored quarter.
    let marks =
        Mask::from_fn(192, 128, |x, y| if y >= 96 { 3 } else { u8::from(y == 7) + 2 * u8::from(y > 7 && x < 50) });
    let labels =
        [None, Some(Label::direct(2)), Some(Label { class: 1, origin: Origin::Cluster }), Some(Label::direct(IGNORED))];
    let (ids, rendered) = final_ids(&mut project, Some(Layer::from_plane(&marks, |mark| labels[usize::from(mark)])));
    let expected = alone.iter().zip(&marks.data).map(|(&id, &mark)| [id, 2, id, 255][usize::from(mark)]).collect_vec();
    assert_eq!(ids, expected);
    let share = |class| format!("{:.6}", ids.iter().filter(|&&id| id == class).count() as f64 / (192.0 * 96.0));
    assert_eq!(rendered.row[1..4], [0, 1, 2].map(share));
}

#[test]
fn a_model_of_one_class_leaves_what_it_does_not_know_unlabelled() {
    let only_stripes = |seed| {
        let (picture, truth) = mosaic(seed);
        (picture, Layer::from_plane(&truth, |kind| (kind == 1).then_some(Label::direct(1))))
    };
    let mut project = Project::new(config("auto", Some(8)), (0..3).map(only_stripes).collect());
    let (ids, rendered) = final_ids(&mut project, None);
    let truth = mosaic(0).1.map(|kind| if kind == 1 { 1 } else { 255 });
    assert!(share_equal(&ids, &truth.data) > 0.8, "{}", share_equal(&ids, &truth.data));
    let known = ids.iter().filter(|&&id| id == 1).count() as f64 / ids.len() as f64;
    assert_eq!(rendered.row[1], format!("{known:.6}"));

    let model = project.train();
    let applied = project.host.run(render(&project.originals[..1], Basis::Model { model, store: None }, &[])).output;
    assert_eq!(applied[0].as_ref().unwrap().row, rendered.row);
}

#[test]
fn the_pages_of_a_stack_get_files_and_names_of_their_own() {
    let pages = [1000_u16, 50_000].map(|level| (0..6).map(|at| level + at).collect_vec());
    let mut stack = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut stack).unwrap();
    for page in &pages {
        encoder.write_image::<tiff::encoder::colortype::Gray16>(3, 2, page).unwrap();
    }
    let mut host = FakeHost::default();
    let mut second = attach_original(&mut host, stack.into_inner());
    second.id.page = 1;
    let reply = host.run(Pages(vec![(second.clone(), PixelSize::new(0.0325, 2.0))]));
    let file = host.bytes(&reply.part(&reply.output[0]));
    assert_eq!(imaging::decode(&file, 0).unwrap(), Picture::new(3, 2, Samples::U16(pages[1].clone())).unwrap());
    let [header] = &imaging::headers(&file).unwrap()[..] else { panic!("it should have one page") };
    assert_eq!(header.pixel_size, PixelSize::new(0.0325, 2.0));

    let layout = config("riu2:8,1", Some(2)).layout(3, 2);
    let mut job = render(&[second], Basis::Labels(vec![layout]), &[Product::Coco]);
    job.subjects[0].is_paged = true;
    let images = vec![host.run(job).output[0].clone().unwrap().annotated.unwrap()];
    let coco: serde_json::Value = serde_json::from_slice(&host.download(Coco { images, classes: Vec::new() })).unwrap();
    assert_eq!(coco["images"][0]["file_name"], "a.png#2");
}

#[test]
fn new_images_get_a_row_each_and_a_damaged_one_fails_alone() {
    let mut project = Project::of_textures();
    let model = project.train();
    let originals = [b"no image".into(), png(&texture(2, 50))].map(|bytes| attach_original(&mut project.host, bytes));
    let output = project.host.run(render(&originals, Basis::Model { model, store: None }, &[Product::Masks])).output;
    let [Err(_), Ok(rendered)] = &output[..] else { panic!("only the first should fail") };
    assert_eq!(rendered.row[..2], ["a.png", "kind 2"]);
    assert!(rendered.files.is_empty());
}

#[test]
fn features_and_coordinates_are_written_as_csv_or_npy() {
    let images = vec![whole_label(grey(32, 16, |_, _| 9), 0), whole_label(noise(16, 16, 0), 0)];
    let mut project = Project::new(config("riu2:4,1", Some(16)), images);
    let captions = Captions {
        names: vec!["flat, grey.png".into(), "noise.png".into()],
        layouts: project.sample_index().layouts,
        labels: vec!["=sand".into(), String::new(), "mud".into()],
    };
    let mut download = |coordinates, captions| {
        let job = Features { store: project.store.clone(), patch_refs: project.patch_refs(), coordinates, captions };
        project.host.download(job)
    };

    let coordinates = download(Some(vec![[0.5, -1.0], [2.0, 3.0], [0.0, 1e-3]]), Some(captions.clone()));
    let expected = "\u{feff}image,x,y,width,height,label,map_x,map_y\n\
                    \"flat, grey.png\",0,0,16,16,'=sand,0.5,-1\n\
                    \"flat, grey.png\",16,0,16,16,,2,3\n\
                    noise.png,0,0,16,16,mud,0,0.001\n";
    assert_eq!(String::from_utf8(coordinates).unwrap(), expected);

    let npy = download(None, None);
    let array = npyz::NpyFile::new(&npy[..]).unwrap();
    assert_eq!(array.shape(), [3, 6]);
    let values: Vec<f32> = array.into_vec().unwrap();
    // In a flat image all four neighbours equal the centre.
    assert_eq!(values[..6], [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);

    let table = download(None, Some(captions));
    let records: Vec<_> = csv::Reader::from_reader(&table[..]).into_records().try_collect().unwrap();
    let numbers = records.iter().flat_map(|record| record.iter().skip(6)).map(|cell| cell.parse::<f32>().unwrap());
    assert_eq!(numbers.collect_vec(), values);
}

#[test]
fn a_zip_holds_its_texts_and_files_and_reads_neighbours_together() {
    let mut host = FakeHost::default();
    let blob = host.attach("onetwo-three").blob;
    let files = [("1", 0..3), ("x/2", 3..6), ("3", 7..12)].map(|(path, span)| (path.into(), Part { blob, span }));
    let long_text = "a,b\n".repeat(1000);
    let reply = host.run(Zip { texts: vec![("t.csv".into(), long_text.clone())], files: files.into() });
    assert_eq!(host.reads(), 2);
    assert!(reply.blob.size() < long_text.len() as u64 / 2);

    let mut zip = zip::ZipArchive::new(Cursor::new(host.bytes(&reply.blob))).unwrap();
    assert_eq!(zip.len(), 4);
    for (path, expected) in [("t.csv", &*long_text), ("1", "one"), ("x/2", "two"), ("3", "three")] {
        let mut text = String::new();
        zip.by_name(path).unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(text, expected);
    }
}
