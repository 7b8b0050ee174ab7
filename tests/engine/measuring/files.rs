//! Maps and probabilities, read back by the `tiff` crate.

use super::*;
use crate::support::*;
use itertools::Itertools;
use serde_json::{Value, json};
use std::io::Cursor;
use textonic::exchange::{outlines, renders};
use textonic::features::{Crop, FeatureConfig, Scale};
use textonic::imaging::{self, Header};
use textonic::labels::Class;
use textonic::model::{Answer, Detail, Model, Probabilities, Wanted};
use textonic::project::{Document, Edit, ImageEntry, format};
use textonic::train::Effort;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

fn classes() -> Vec<Class> {
    ["soil", "wet \"sand\"", "é"].iter().zip(0..).fold(Vec::new(), |mut all, (name, id)| {
        all.push(Class::new(id, *name, &all));
        all
    })
}

fn header_of(map: tiff_writer::Page) -> Header {
    imaging::headers(&map.file()).unwrap().remove(0)
}

fn geometry_of(header: Header) -> Geometry {
    Document::default().geometry(&ImageEntry { header, ..ImageEntry::default() })
}

fn geojson(mask: &Mask, geometry: &Geometry) -> Value {
    let mut text = Vec::new();
    outlines::write(&mut text, &Measurement::of(mask, &[0, 1, 2], geometry, &of_class(1)), &classes(), geometry)
        .unwrap();
    serde_json::from_slice(&text).unwrap()
}

const BLOCK: [&str; 3] = ["....", ".##?", "...."];

#[test]
fn a_mask_comes_back_with_its_place_its_colours_and_its_no_data() {
    let mask = drawn(&BLOCK);
    let header = header_of(tiff_writer::Page::new(4, 3, vec![vec![0; 12]]).on_map(32633, [500_000.0, 6e6], 0.5));
    let file = renders::palette_geotiff(&mask, &classes(), header.georeference.as_ref().unwrap()).unwrap();
    let mut read = Decoder::new(Cursor::new(&file)).unwrap();
    assert_eq!(read.get_tag_f64_vec(Tag::ModelTiepointTag).unwrap(), [0.0, 0.0, 0.0, 500_000.0, 6e6, 0.0]);
    assert_eq!(read.get_tag_f64_vec(Tag::ModelPixelScaleTag).unwrap(), [0.5, 0.5, 0.0]);
    assert!(read.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap().ends_with(&[3072, 0, 1, 32633]));
    assert_eq!(read.get_tag_ascii_string(Tag::GdalNodata).unwrap(), "255");
    let palette = read.get_tag_u16_vec(Tag::ColorMap).unwrap();
    assert_eq!([1, 257, 513].map(|at| (palette[at] >> 8) as u8), classes()[1].colour);
    let strip = read.get_tag_u32(Tag::StripOffsets).unwrap() as usize;
    let ids = std::io::Read::bytes(std::io::BufReader::new(flate2::read::ZlibDecoder::new(&file[strip..])));
    assert_eq!(ids.map(Result::unwrap).collect_vec(), mask.data);
}

#[test]
fn outlines_are_in_a_maps_coordinates_or_in_pixels_for_qupath() {
    let mask = drawn(&BLOCK);
    let page = || tiff_writer::Page::new(4, 3, vec![vec![0; 12]]);
    let mapped = geojson(&mask, &geometry_of(header_of(page().on_map(32633, [500_000.0, 6e6], 0.5))));
    let corners =
        [[0.5, -1.0], [1.5, -1.0], [1.5, -0.5], [0.5, -0.5], [0.5, -1.0]].map(|[x, y]| [500_000.0 + x, 6e6 + y]);
    assert_eq!(mapped["crs"]["properties"]["name"], "urn:ogc:def:crs:EPSG::32633");
    assert_eq!(mapped["features"][0]["geometry"], json!({ "type": "Polygon", "coordinates": [corners] }));
    let properties = &mapped["features"][0]["properties"];
    assert_eq!(json!(["class", "area", "unit"].map(|key| &properties[key])), json!(["wet \"sand\"", 0.5, "m"]));

    // With PixelIsPoint, the tie point is the middle of its pixel.
    let by_points = page()
        .on_map(32633, [500_000.25, 6e6 - 0.25], 0.5)
        .with(34735, &[1, 1, 0, 2, 1025, 0, 1, 2, 3072, 0, 1, 32633]);
    assert_eq!(geojson(&mask, &geometry_of(header_of(by_points))), mapped);

    let plain = geojson(&mask, &Geometry::in_pixels(4, 3));
    assert_eq!(plain["features"][0]["geometry"]["coordinates"], json!([[[1, 2], [1, 1], [3, 1], [3, 2], [1, 2]]]));
    let classification = json!({ "name": "wet \"sand\"", "color": classes()[1].colour });
    assert_eq!((&plain["crs"], &plain["features"][0]["properties"]["classification"]), (&Value::Null, &classification));
}

#[test]
fn a_map_in_degrees_is_measured_at_each_rows_latitude() {
    // The northern hemisphere in cells of a degree. WGS 84 has 510,065,622 km², and north of 60° lie 34,415,850.
    let header = header_of(tiff_writer::Page::new(360, 90, vec![vec![0; 360 * 90]]).on_map(4326, [-180.0, 90.0], 1.0));
    let geometry = geometry_of(header);
    let mask = Mask::from_fn(360, 90, |_, y| u8::from(y < 30));
    let areas = geometry.areas(&mask, &[0, 1]);
    let cap = Measurement::of(&mask, &[0, 1], &geometry, &of_class(1)).objects[0].area;
    for (own, expected) in [(areas[0] + areas[1], 255_032_811e6), (areas[1], 34_415_850e6), (cap.into(), 34_415_850e6)]
    {
        assert!((own / expected - 1.0_f64).abs() < 1e-4, "{own} m²");
    }
    assert_eq!(geojson(&mask, &geometry)["crs"], Value::Null);
}

#[test]
fn an_image_goes_by_what_it_was_given_then_by_its_file_and_then_by_the_default() {
    let mut document = Document::default();
    let map = header_of(tiff_writer::Page::new(4, 3, vec![vec![0; 12]]).on_map(32633, [0.1 + 0.2, 6e6 / 7.0], 0.5));
    let stating = Header { georeference: None, pixel_size: PixelSize::square(2.0), ..map.clone() };
    for (number, header) in [map, stating.clone(), Header { pixel_size: None, ..stating }].into_iter().enumerate() {
        document.images.insert(image_id(number), ImageEntry { pages: 1, header, ..ImageEntry::default() });
    }
    let sizes = |document: &Document| {
        let all = document.images.values().map(|entry| document.calibration(entry));
        all.map(|own| own.map(|own| format!("{}, {}", own.size_in_words(), own.source.words())).unwrap_or_default())
            .collect_vec()
    };
    assert_eq!(sizes(&document), ["0.5 m, from the georeference", "2 µm, from the file", ""]);
    let drawn = Calibration { size: PixelSize::square(0.025).unwrap(), source: SizeSource::ScaleBar };
    document.apply(&Edit::new(
        "",
        [1, 2].into_iter().filter_map(|number| document.calibrate(image_id(number), Some(drawn))),
    ));
    assert_eq!(sizes(&document)[1..], ["25 nm, from a scale bar"; 2]);
    document
        .apply(&Edit::new("", document.calibrate_all(Calibration { size: PixelSize::square(7.0).unwrap(), ..drawn })));
    assert_eq!(sizes(&document), ["0.5 m, from the georeference", "25 nm, from a scale bar", "7 µm, from a scale bar"]);

    document.settings.objects = ObjectSettings { thin: vec![2], min_pixels: 8, splits_touching: true, ..of_class(2) };
    let saved = document.records().into_iter().map(|record| format::encode(&record));
    assert_eq!(format::decode_document(saved.map(|(key, text)| (key, text.unwrap()))).unwrap(), document);
    document.apply(&Edit::new("", document.remove_class(2, None)));
    assert!(!document.settings.objects.has(2) && document.settings.objects.thin.is_empty());
}

fn check_probabilities(model: &Model, picture: &imaging::Picture, truth: &Mask) -> Probabilities {
    let report = model.report_with(picture, Wanted::MaskAndProbabilities).unwrap();
    let (Answer::Mask(mask), Ok(Answer::Mask(alone))) = (report.answer, model.classify(picture)) else { panic!() };
    assert_eq!(mask, alone, "asking for probabilities changes no mask");
    let mut confidences = [Vec::new(), Vec::new()];
    for (at, &id) in mask.data.iter().enumerate() {
        let values = report.probabilities.0.iter().map(|plane| f32::from(plane.data[at]) / 65535.0).collect_vec();
        let total: f32 = values.iter().sum();
        if id == 255 {
            assert_eq!(total, 0.0);
        } else {
            assert!((total - 1.0).abs() < 1e-3 && textonic::math::argmax(&values) == usize::from(id), "{values:?}");
            confidences[usize::from(id == truth.data[at])].push(values[usize::from(id)]);
        }
    }
    let [wrong, right] = confidences.map(|all| all.iter().sum::<f32>() / all.len() as f32);
    assert!(
        right > 0.8 && wrong < right - 0.03,
        "{:?}: {right} where it is right, and {wrong} where not",
        model.detail
    );
    report.probabilities
}

#[test]
fn probabilities_sum_to_one_and_agree_with_the_mask_at_every_detail() {
    let train = |config, images: Vec<(imaging::Picture, Mask)>| {
        let (document, source) =
            project(config, images.into_iter().map(|(picture, truth)| (picture, direct_labels(&truth))));
        document.training_spec().train(&source, Effort::Answers).unwrap().model
    };
    let framed =
        FeatureConfig { crop: Crop([3, 0, 0, 5]), scale: Scale::Fit(160), ..config("riu2:8,1+16,2", Some(12)) };
    let mut model = train(framed, (0..3).map(mosaic).collect());
    model.pixels = None;
    let (picture, truth) = mosaic(9);
    for detail in [Detail::Patches, Detail::Context, Detail::Pixels, Detail::Discs] {
        model.detail = detail;
        check_probabilities(&model, &picture, &truth);
    }

    let model = train(config("auto", Some(8)), (0..2).map(|seed| particles(192, 192, 100.0, seed)).collect());
    assert!(model.pixels.is_some());
    let (picture, truth) = particles(200, 150, 100.0, 7);
    let probabilities = check_probabilities(&model, &picture, &truth);
    let mut file = Cursor::new(Vec::new());
    renders::write_probabilities(&mut file, &probabilities, &model.classes, &with_pixels(&truth, 0.25, 0.25)).unwrap();
    let [header] = &imaging::headers(file.get_ref()).unwrap()[..] else { panic!("its pages are one image") };
    assert_eq!((header.channel_pages, header.pixel_size), (2, PixelSize::square(0.25)));
    let mut read = Decoder::new(Cursor::new(file.get_ref())).unwrap();
    for (page, plane) in probabilities.0.iter().enumerate() {
        read.seek_to_image(page).unwrap();
        let DecodingResult::F32(values) = read.read_image().unwrap() else { panic!("expected floats") };
        assert_eq!(values, plane.map(|value| f32::from(value) / 65535.0).data);
    }
}
