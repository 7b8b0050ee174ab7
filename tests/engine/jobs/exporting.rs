use super::{FakeHost, PATCH, Project, attach_original, png};
use crate::support::{config, grey, mosaic, noise, share_equal, texture, whole_label};
use itertools::Itertools;
use serde_json::json;
use std::io::{Cursor, Read};
use std::sync::Arc;
use textonic::exchange::feature_table::Captions;
use textonic::imaging::{self, Mask, Samples};
use textonic::jobs::exporting::{Basis, Coco, Features, Product, Render, Subject, Zip};
use textonic::jobs::{Original, Part};
use textonic::labels::{Class, IGNORED, Label, Layer};
use textonic::learn::ranking::Thresholds;

fn render(originals: &[Original], basis: Basis, products: &[Product]) -> Render {
    let subject = |original: &Original| Subject {
        name: "a.png".into(),
        stem: "a".into(),
        original: original.clone(),
        is_paged: false,
    };
    let subjects = originals.iter().map(subject).collect();
    Render { subjects, basis, products: products.to_vec(), thresholds: Thresholds::default() }
}

fn grey_values(file: &[u8]) -> Vec<u8> {
    let Samples::U8(values) = imaging::decode(file, 0).unwrap().samples else { panic!("expected 8 bits") };
    values
}

#[test]
fn labels_become_masks_patches_and_coco_with_ignored_pixels_left_out() {
    // From the left: a patch of class 4, one of class 7, and one that is ignored.
    let ids = Mask::from_fn(3 * PATCH, PATCH, |x, _| [4, 7, 255][x / PATCH]);
    let layer = Layer::from_plane(&ids, |id| Some(Label::direct(if id == 255 { IGNORED } else { id.into() })));
    let picture = grey(3 * PATCH, PATCH, |x, _| x as u8);
    let classes = vec![Class::new(4, "wet/dry", &[]), Class::new(7, "sand", &[])];
    let layout = config("riu2:8,1", Some(PATCH)).layout(picture.width, picture.height);

    let mut host = FakeHost::default();
    let original = attach_original(&mut host, png(&picture));
    let basis = Basis::Labels { classes: classes.clone(), layers: vec![(layout, Arc::new(layer))] };
    let reply =
        host.run(render(&[original], basis, &[Product::Ids, Product::PerClass, Product::Patches, Product::Coco]));
    let rendered = reply.output[0].clone().unwrap();
    assert_eq!(rendered.areas, [256, 256]);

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
    let masks = [Some(project.store.clone()), None].map(|store| {
        let basis = Basis::Model { model: model.clone(), store };
        let reply = project.host.run(render(&project.originals[..1], basis, &[Product::Ids]));
        let rendered = reply.output[0].clone().unwrap();
        let ids = grey_values(&project.host.bytes(&reply.part(&rendered.files[0].1)));
        assert_eq!(rendered.areas, [0, 1, 2].map(|class| ids.iter().filter(|&&id| id == class).count() as u64));
        assert_eq!(rendered.row[1], format!("{:.6}", rendered.areas[0] as f64 / ids.len() as f64));
        ids
    });
    assert_eq!(masks[0], masks[1]);
    assert!(share_equal(&masks[0], &mosaic(0).1.data) > 0.85);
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
