use super::*;
use serde_json::{Value, json};

const NAMED: [(&str, u64); 3] = [("background", AREAS[0]), ("pit", AREAS[1]), ("rust", AREAS[2])];

fn images() -> Set {
    Set::default().each(0..2, "set/#.png", photo)
}

fn labelme(number: usize, shapes: Value) -> Vec<u8> {
    let path = format!("..\\elsewhere\\{number}.png");
    json!({ "shapes": shapes, "imagePath": path, "imageData": null, "imageWidth": WIDTH, "imageHeight": HEIGHT })
        .to_string()
        .into()
}

/// The start and length of each run of the class, with the pixels in the order that `place` gives.
fn runs(number: usize, class: u8, place: impl Fn(usize) -> (usize, usize)) -> Vec<(usize, usize)> {
    let mask = ids(number);
    let inside = (0..WIDTH * HEIGHT).filter(|&at| mask.at(place(at).0, place(at).1) == class).collect_vec();
    inside.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run.len())).collect()
}

fn down(at: usize) -> (usize, usize) {
    (at / HEIGHT, at % HEIGHT)
}

#[test]
fn labelme_s_shapes_cover_the_pixels_whose_centres_they_hold() {
    let blocks = |x: usize| {
        let pit = json!({ "label": "pit", "points": [[x + 4, 4], [x + 20, 4], [x + 20, 16], [x + 4, 16]] });
        labelme(x, json!([pit, { "label": "rust", "shape_type": "rectangle", "points": [[x + 36, 28], [x + 26, 18]] }]))
    };
    let imported = images().each(0..2, "set/#.json", blocks).import();
    imported.assert_areas(2, &NAMED);
    imported.assert_paired(0..2, photo);

    let area = |shape: Value| images().with("set/0.json", labelme(0, json!([shape]))).import().areas()["a"];
    // Under a diagonal of slope one half, the rows hold 1, 3, … 19 centres.
    assert_eq!(area(json!({ "label": "a", "points": [[0, 0], [20, 10], [0, 10]] })), 100);
    assert_eq!(area(json!({ "label": "a", "points": [[-9, -9], [99, -9], [99, 2], [-9, 2]] })), 96);
    assert!(area(json!({ "label": "a", "shape_type": "circle", "points": [[20, 16], [26, 24]] })).abs_diff(314) <= 4);
    let cuboid = json!([{ "label": "a", "shape_type": "cuboid", "points": [] }]);
    images().with("set/0.json", labelme(0, cuboid)).import().assert_says("of the type cuboid");
    images().with("set/0.json", "{\"shapes\": [").import().assert_says("set/0.json: the JSON is damaged");
}

#[test]
fn coco_s_polygons_and_both_kinds_of_runs_are_read() {
    let file = |rust: Value, width: usize| {
        let pit = json!({ "image_id": 5, "category_id": 1, "segmentation": [[4, 4, 20, 4, 20, 16, 4, 16]] });
        let rust =
            json!({ "image_id": 5, "category_id": 2, "segmentation": { "size": [HEIGHT, WIDTH], "counts": rust } });
        let categories = json!([{ "id": 0, "name": "all" }, { "id": 1, "name": "pit" }, { "id": 2, "name": "rust" }]);
        let images = json!([{ "id": 5, "file_name": "0.png", "width": width, "height": HEIGHT }]);
        let text = json!({ "images": images, "categories": categories, "annotations": [pit, rust] }).to_string();
        Set::default().with("images/0.png", photo(0)).with("annotations/instances_default.json", text).import()
    };
    // 850 outside, then ten times 10 inside, with 22 between them and 388 after.
    let counts = [850].into_iter().chain(Itertools::intersperse([10; 10].into_iter(), 22)).chain([388]).collect_vec();
    // 850 is 18 + 26 × 32, and 366, the step from 22 to 388, is 14 + 11 × 32.
    let packed = format!("bj0:f0{}^;", "0".repeat(17));
    for rust in [json!(counts), json!(packed)] {
        let imported = file(rust, WIDTH);
        imported.assert_areas(1, &NAMED);
        imported.assert_paired(0..1, photo);
    }
    let boxed = json!({ "image_id": 1, "category_id": 1, "segmentation": [], "bbox": [30, 0, 10, 5] });
    let drawn = json!({ "image_id": 1, "category_id": 1, "segmentation": [[0, 0, 4, 0, 4, 4, 0, 4]] });
    let images = json!([{ "id": 1, "file_name": "0.png" }]);
    let mixed = json!({ "images": images, "categories": [{ "id": 1, "name": "pit" }], "annotations": [boxed, drawn] });
    let mixed = Set::default().with("0.png", photo(0)).with("coco.json", mixed.to_string());
    mixed.import().assert_areas(1, &[("background", 1536 - 50 - 16), ("pit", 16)]);
    file(json!([850, 10]), 96).assert_says("the shapes are for 96x32 pixels");
    file(json!([850, 1000]), WIDTH).assert_says("a run ends outside the 48x32 image");
}

#[test]
fn tables_of_runs_are_read_down_the_columns_or_along_the_rows() {
    let along: fn(usize) -> (usize, usize) = |at| (at % WIDTH, at / WIDTH);
    for (header, row, place) in [
        ("ImageId,ClassId,EncodedPixels", "N.png,C,R", down as fn(_) -> _),
        ("ImageId_ClassId,EncodedPixels", "N.png_C,R", down),
        ("id;class;segmentation", "N;C;R", along),
    ] {
        let line = |(number, class): (usize, u8)| {
            let cell =
                runs(number, class, place).into_iter().map(|(start, len)| format!("{} {len}", start + 1)).join(" ");
            row.replace('N', &number.to_string()).replace('C', &class.to_string()).replace('R', &cell)
        };
        let table = format!("{header}\n{}", itertools::iproduct!(0..2, 1..=3).map(line).join("\n"));
        images().with("train.csv", table).import().assert_paired(0..2, photo);
    }
    images().with("t.csv", "id,rle\n0,1 4\n1,0 4").import().assert_says("line 3, 1: a run starts at 0");
}
