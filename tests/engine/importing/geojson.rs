use super::*;
use serde_json::{Value, json};
use textonic::exchange::outlines;
use textonic::labels::Class;
use textonic::learn::evaluation::EvaluationMethod;
use textonic::measure::{Geometry, Measurement};

const ORIGIN: [f64; 2] = [500_000.0, 6e6];

/// With pixels of 2 m, that many widths east of the origin.
fn tile(number: usize) -> Vec<u8> {
    let corner = [ORIGIN[0] + (2 * WIDTH * number) as f64, ORIGIN[1]];
    tiff_writer::Page::new(WIDTH, HEIGHT, vec![picture(number).to_bytes(None)]).on_map(32633, corner, 2.0).file()
}

/// A rectangle in the pixels of the first tile.
fn plot(properties: Value, [left, top, right, bottom]: [f64; 4]) -> Value {
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
    let ring = corners.map(|[x, y]| [ORIGIN[0] + 2.0 * x, ORIGIN[1] - 2.0 * y, 310.0]);
    json!({ "type": "Feature", "properties": properties, "geometry": { "type": "Polygon", "coordinates": [ring] } })
}

fn layer(features: &[Value]) -> String {
    json!({ "type": "FeatureCollection", "features": features }).to_string()
}

fn plots(key: &str) -> [Value; 2] {
    [
        plot(json!({ key: "water", "fid": 1 }), [4.0, 4.0, 20.0, 16.0]),
        plot(json!({ key: "forest" }), [26.0, 18.0, 36.0, 28.0]),
    ]
}

const PLOTTED: [(&str, u64); 2] = [("water", 192), ("forest", 100)];

fn scene() -> Set {
    Set::default().with("scene.tif", tile(0))
}

#[test]
fn polygons_label_what_they_cover_and_nothing_else() {
    for (name, key) in [("scene.geojson", "class"), ("PLOTS.GeoJSON", "Class_Name"), ("plots.json", "habitat")] {
        let imported = scene().with(name, layer(&plots(key))).import();
        imported.assert_areas(1, &PLOTTED);
        assert_eq!(imported.guess, None);
    }
    let [water, forest] = plots("fid").map(|mut feature| {
        feature["properties"].take();
        layer(&[feature])
    });
    scene().with("water.geojson", water).with("forest.geojson", forest).import().assert_areas(1, &PLOTTED);

    let across = layer(&[plot(json!({ "class": 7 }), [40.0, 0.0, 60.0, 10.0])]);
    let tiles = Set::default().each(0..3, "tiles/#.tif", tile).with("labels/plots.geojson", across).import();
    assert_eq!((tiles.document.labels.len(), tiles.areas()), (2, [("class 7".into(), 200)].into()));
}

#[test]
fn exported_outlines_come_back_pixel_for_pixel() {
    let mut random = textonic::math::Random::new(2);
    let mask = Mask::from_fn(WIDTH, HEIGHT, |_, _| [1, 1, 1, 2, 255][random.below(5)]);
    let classes = [Class { colour: [9, 80, 7], ..Class::new(1, "pit", &[]) }, Class::new(2, "rust", &[])];
    for (name, file) in [("a.tif", tile(1)), ("a.png", photo(0))] {
        let georeference = imaging::headers(&file).unwrap().remove(0).georeference;
        let geometry = Geometry { georeference, ..Geometry::in_pixels(WIDTH, HEIGHT) };
        let mut text = Vec::new();
        outlines::write(
            &mut text,
            &Measurement::of(&mask, &[1, 2], &geometry, &Default::default()),
            &classes,
            &geometry,
        )
        .unwrap();
        let document =
            Set::default().with(name, file).with("b.png", photo(1)).with("outlines/a.geojson", text).import().document;
        let layout = config("riu2:8,1", Some(8)).layout(WIDTH, HEIGHT);
        assert_eq!(renders::mask_of_labels(document.labels.values().exactly_one().ok().unwrap(), &layout), mask);
        assert_eq!(document.classes, classes);
    }
}

#[test]
fn polygons_that_fit_no_image_are_refused_with_the_cause() {
    let in_degrees = json!({ "type": "Feature", "properties": { "class": "a" }, "geometry": { "type": "Polygon", "coordinates": [[[15, 54], [15.1, 54], [15, 54.1]]] } });
    let stating = json!({ "type": "FeatureCollection", "crs": { "properties": { "name": "urn:ogc:def:crs:EPSG::25832" } }, "features": plots("class") });
    let cases = [
        (scene(), layer(&[in_degrees]), "it is in degrees, but the image is in EPSG:32633"),
        (scene(), stating.to_string(), "it is in EPSG:25832, but the image is in EPSG:32633"),
        (Set::default().with("a.png", photo(0)), stating.to_string(), "the image has no georeference"),
        (Set::default().with("a.tif", tile(3)), layer(&plots("class")), "none of its shapes lies on an image"),
        (Set::default().each(0..2, "#.png", photo), layer(&plots("class")), "no image has its name"),
        (scene(), layer(&[plot(json!({ "owner": "a", "crop": "b" }), [0.0, 0.0, 9.0, 9.0])]), "crop, owner could name"),
        (scene(), layer(&plots("class"))[..90].into(), "it is not as GeoJSON prescribes"),
    ];
    for (set, text, cause) in cases {
        let imported = set.with("plots.geojson", text).import();
        assert!(
            imported.report().contains(cause) && imported.document.labels.is_empty(),
            "{cause}: {}",
            imported.report()
        );
    }
}

#[test]
fn test_polygons_are_held_out_on_the_scene_that_teaches() {
    let tests = |split: &str| {
        [("water", 0.0), ("forest", 40.0)]
            .map(|(class, left)| plot(json!({ "class": class, "split": split }), [left, 0.0, left + 8.0, 8.0]))
    };
    let in_files = scene().with("train.geojson", layer(&plots("class"))).with("scene_test.geojson", layer(&tests("")));
    let in_one = scene().with("all.geojson", layer(&[plots("class"), tests("Test")].concat()));
    for set in [&in_files, &in_one] {
        let document = set.import().document;
        let split = document.test_split().unwrap();
        let pixels = |layer: &textonic::labels::Layer| layer.rects().map(|(rect, _)| rect.pixels()).sum::<u64>();
        // The 16 pixels that are in both are tested, and so do not teach.
        assert_eq!(
            [&split.truths[0], &split.training.labelled_images[0]].map(|own| pixels(&own.layer)),
            [128, 292 - 16]
        );

        let merged = set.import_into(Document::default(), Options { merges_splits: true, ..Options::default() });
        merged.assert_areas(1, &[("water", 192 + 64 - 16), ("forest", 100 + 64)]);
    }
    assert!(in_files.import().report().contains("scene_test.geojson: 1 file of shapes, held out for testing"));

    let (picture, truth) = mosaic(0);
    let half =
        |is_upper: bool| Mask::from_fn(192, 128, |x, y| if (y % 64 < 32) == is_upper { truth.at(x, y) } else { 255 });
    let sparse = |mask: Mask| {
        textonic::labels::Layer::from_plane(&mask, |id| (id != 255).then(|| textonic::labels::Label::direct(id.into())))
    };
    let (mut document, source) = project(config("riu2:8,1", Some(16)), [(picture, sparse(half(true)))]);
    document.truths.insert(image_id(0), sparse(half(false)).into());
    let split = document.test_split().unwrap();
    let model = split.training.train(&source, textonic::train::Effort::Answers).unwrap().model;
    let evaluation = split.evaluate(&model, &source).unwrap();
    assert_eq!(
        (evaluation.method, evaluation.direct.total()),
        (EvaluationMethod::TestAreas { images: 1, shared: 1 }, 192 * 64)
    );
    assert!(evaluation.direct.accuracy().unwrap() > 0.7);
}
