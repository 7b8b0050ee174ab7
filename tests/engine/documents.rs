use crate::support::*;
use std::collections::BTreeMap;
use std::io::Cursor;
use textonic::exchange::archive::{self, ProjectFile};
use textonic::exchange::bundle::{Bundle, BundleWriter};
use textonic::features::{Crop, FeatureConfig, Scale};
use textonic::imaging::{Header, Plane};
use textonic::labels::{Class, Label, Layer, Origin, Unit};
use textonic::math::Random;
use textonic::project::{Document, Edit, History, ImageEntry, Paint, Record, format};

const SIZE: (usize, usize) = (23, 17);

type Pixels = Vec<Plane<Option<Label>>>;

fn pixels_of(document: &Document) -> Pixels {
    (0..2)
        .map(|image| {
            document
                .labels
                .get(&image_id(image))
                .map_or(Plane::filled(SIZE.0, SIZE.1, None), |layer| layer.to_plane(SIZE.0, SIZE.1, |label| label))
        })
        .collect()
}

#[test]
fn random_edits_undos_and_reloads_match_plain_pixels() {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let (mut document, _) =
            project(config("riu2:8,1", Some(5)), (0..2).map(|image| (noise(SIZE.0, SIZE.1, image), Layer::default())));
        document.classes = (0..3).map(|id| Class::new(id, id.to_string(), &[])).collect();
        let mut history = History::default();
        let mut storage = BTreeMap::new();
        let mut saved = document.records();
        let (mut now, mut past, mut future): (Pixels, Vec<Pixels>, Vec<Pixels>) =
            (pixels_of(&document), Vec::new(), Vec::new());
        for _ in 0..150 {
            for (key, text) in saved.drain(..).map(|record| format::encode(&record)) {
                storage.insert(key, text);
            }
            let label = Label {
                class: random.below(3) as u16,
                origin: [Origin::Suggested, Origin::Cluster, Origin::Direct][random.below(3)],
            };
            match random.below(8) {
                0 | 1 => {
                    future.extend(past.pop().map(|earlier| std::mem::replace(&mut now, earlier)));
                    saved = history.undo(&mut document).unwrap_or_default().records;
                }
                2 => {
                    past.extend(future.pop().map(|later| std::mem::replace(&mut now, later)));
                    saved = history.redo(&mut document).unwrap_or_default().records;
                }
                3 => {
                    let reloaded = format::decode_document(
                        storage.iter().filter_map(|(key, text)| Some((key.clone(), text.clone()?))),
                    )
                    .unwrap();
                    assert_eq!(reloaded, document);
                    (history, past, future) = Default::default();
                }
                _ => {
                    let image = random.below(2);
                    let paint = [Paint::Over, Paint::Replace, Paint::Erase][random.below(3)];
                    let patches: Vec<bool> = (0..20).map(|_| random.below(4) == 0).collect();
                    let before = now.clone();
                    for (at, pixel) in now[image]
                        .data
                        .iter_mut()
                        .enumerate()
                        .filter(|(at, _)| patches[at / SIZE.0 / 5 * 5 + at % SIZE.0 / 5])
                    {
                        let is_stronger = before[image].data[at].is_some_and(|old| old.origin > label.origin);
                        *pixel = if paint == Paint::Erase {
                            None
                        } else if paint == Paint::Over && is_stronger {
                            *pixel
                        } else {
                            Some(label)
                        };
                    }
                    let layout = document.layout(&document.images[&image_id(image)]);
                    let layer = Layer::from_patches(&layout, |patch| patches[patch].then_some(label));
                    saved = Vec::from_iter(document.paint(image_id(image), &layer, paint));
                    assert_eq!(history.commit(&mut document, Edit::new("", saved.clone())).is_some(), before != now);
                    if before != now {
                        past.push(before);
                        future.clear();
                    }
                }
            }
            assert_eq!(pixels_of(&document), now);
        }
    }
}

fn with_one_image(width: usize, height: usize) -> Document {
    let entry = ImageEntry { pages: 1, header: Header { width, height, ..Header::default() }, ..ImageEntry::default() };
    let classes = (0..3).map(|id| Class::new(id, id.to_string(), &[])).collect();
    Document { images: [(image_id(0), entry)].into(), classes, ..Document::default() }
}

/// As the allocator counts them.
fn bytes_held_by(history: History) -> usize {
    allocation_counter::measure(|| drop(history)).bytes_current.unsigned_abs() as usize
}

#[test]
fn undo_of_strokes_takes_memory_for_the_strokes_alone() {
    let mut document = with_one_image(8000, 6000);
    let mut history = History::default();
    let mut random = Random::new(0);
    let mut first_stroke = None;
    for _ in 0..1000 {
        let [x, y] = [8000, 6000].map(|side| random.below(side) as f32);
        let label = Label::direct(random.below(3) as u16);
        let stroke = Layer::from_stroke(8000, 6000, &[[x, y], [x + 60.0, y + 40.0]], 20.0, label);
        let edit = Edit::new("Brush", document.paint(image_id(0), &stroke, Paint::Over));
        history.commit(&mut document, edit);
        first_stroke.get_or_insert(stroke);
    }
    for _ in 1..1000 {
        history.undo(&mut document).unwrap();
    }
    assert_eq!(Some(&*document.labels[&image_id(0)]), first_stroke.as_ref());
    // A stroke crosses 80 rows, and a row needs three runs.
    let bytes = bytes_held_by(history);
    assert!(bytes < 1000 * 80 * 100, "{bytes}");
}

#[test]
fn the_history_lets_its_oldest_steps_go_past_its_budget() {
    let mut document = with_one_image(1000, 1000);
    let mut history = History::default();
    // Each differs from the last in every pixel, and takes 8 MB.
    let checks = |shift: usize| {
        let plane = Plane::from_fn(1000, 1000, |x, y| ((x + y + shift) % 3) as u16);
        Layer::from_plane(&plane, |class| Some(Label::direct(class)))
    };
    for shift in 0..10 {
        history.commit(&mut document, Edit::new("", [Record::Labels(image_id(0), Some(checks(shift).into()))]));
    }
    assert_eq!(std::iter::from_fn(|| history.undo(&mut document)).count(), 6);
    assert_eq!(*document.labels[&image_id(0)], checks(3));
    let bytes = bytes_held_by(history);
    assert!((40_000_000..50_000_000).contains(&bytes), "{bytes}");
}

#[test]
fn patches_past_a_limit_are_enlarged_until_there_is_room() {
    let photo = Header { width: 320, height: 240, colour: true, ..Header::default() };
    let side = |count| FeatureConfig::propose(&vec![&photo; count], false).unit;
    // 1,600 photos have 4,915,200 patches of 5 pixels. 5,000 have 2,700,000 of 12 pixels, and 2,375,000 of 13.
    assert_eq!([1600, 5000, 200_000].map(side), [5, 13, 80].map(Unit::Patch));

    let first = FeatureConfig::propose(&[&photo], false);
    assert_refused(first.check_limits(&[&photo; 5000]), "limit of 5 million");
    assert_eq!(first.clone().with_fitting_patch(&[&photo; 5000]).unit, Unit::Patch(13));
    assert_eq!(first.within_limits(&[&photo; 5000]).unit, Unit::Patch(13));

    // One large image among small ones must keep to the limit for one image: 200 million values, in rows of 256.
    let [small, large] = [100, 10_000].map(|side| Header { width: side, height: side, ..Header::default() });
    assert_eq!(config("raw:8,1", Some(4)).within_limits(&[&small, &small, &large]).unit, Unit::Patch(12));
}

#[test]
fn a_project_with_a_class_named_ignored_opens_whole() {
    let mut document = open(FIRST_VERSION).unwrap();
    document.classes[0].name = "Ignored".into();
    let saved = document.records().into_iter().map(|record| format::encode(&record));
    let mut opened = format::decode_document(saved.map(|(key, text)| (key, text.unwrap()))).unwrap();
    assert_eq!(textonic::labels::find_or_add_class(&mut opened.classes, "ignored"), document.classes[0].id);
    assert_eq!(opened, document);
}

#[test]
fn a_stroke_covers_the_pixels_near_its_line() {
    let stroke = Layer::from_stroke(60, 40, &[[-5.0, 10.0], [50.0, 10.0], [50.0, 70.0]], 4.0, Label::direct(1))
        .to_plane(60, 40, |label| label.is_some());
    for (y, x) in itertools::iproduct!(0..40, 0..60) {
        let px = x as f32 + 0.5;
        let py = y as f32 + 0.5;
        let distance = (px - px.min(50.0)).hypot(py - 10.0).min((px - 50.0).hypot(py - py.max(10.0)));
        assert!((distance - 4.0).abs() < 0.3 || stroke.at(x, y) == (distance < 4.0), "at {x}, {y}");
    }
}

#[test]
fn labels_survive_a_change_of_patch_size_scale_and_unit() {
    let layout = |config: FeatureConfig| config.layout(100, 60);
    let odd = layout(FeatureConfig { scale: Scale::Fit(33), crop: Crop([7, 0, 3, 9]), ..config("auto", Some(4)) });
    let labels: Vec<_> =
        (0..odd.grid.count()).map(|patch| (patch % 3 > 0).then_some(Label::direct(patch as u16 % 5))).collect();
    assert_eq!(Layer::from_patches(&odd, |patch| labels[patch]).patch_labels(&odd), labels);

    let left =
        Layer::from_patches(&layout(config("auto", Some(20))), |patch| Some(Label::direct(u16::from(patch % 5 < 3))));
    assert_eq!(
        left.patch_labels(&layout(config("auto", Some(50)))),
        [1, 0, 1, 0].map(|class| Some(Label::direct(class)))
    );
    assert_eq!(left.patch_labels(&layout(FeatureConfig::default())), [Some(Label::direct(1))]);
}

#[test]
fn removing_a_class_leaves_no_trace_of_it() {
    let (mut document, _) = project(config("auto", Some(8)), [crate::models::labelled_mosaic(0)]);
    let original = document.clone();
    let undo =
        document.apply(&Edit::new("", [document.remove_class(2, None), document.remove_class(2, None)].concat()));
    assert!(document.class(2).is_none() && document.labels[&image_id(0)].rects().all(|(_, label)| label.class != 2));
    document.apply(&undo);
    assert_eq!(document, original);
}

pub fn open(bytes: &[u8]) -> textonic::Result<Document> {
    let mut project = ProjectFile::open(Bundle::open(Cursor::new(bytes))?)?;
    let (_, document) = project.contents()?.parse()?;
    document.files().into_iter().try_for_each(|file| project.original(file).map(drop))?;
    Ok(document)
}

pub const FIRST_VERSION: &[u8] = include_bytes!("../fixtures/version-1.textonic-project");

#[test]
fn the_first_project_format_opens_whole() {
    let document = open(FIRST_VERSION).unwrap();
    assert_eq!(
        (document.images.len(), document.truths.len(), document.settings.config.unit.patch_side()),
        (2, 1, Some(8))
    );
    assert_eq!(
        document.classes.iter().map(|class| (class.id, class.name.as_str())).collect::<Vec<_>>(),
        [(2, "kind 2"), (6, "kind 6")]
    );
    let origins: std::collections::BTreeSet<_> =
        document.labels.values().flat_map(|layer| layer.rects()).map(|(_, label)| label.origin).collect();
    assert_eq!(origins.len(), 4);
    assert!(document.active_painting().is_some());
}

#[test]
fn a_project_whose_parts_do_not_fit_is_refused() {
    let document = open(FIRST_VERSION).unwrap();
    let id = *document.labels.keys().next().unwrap();
    let with = |change: Record| {
        let mut changed = document.clone();
        let mut zip = BundleWriter::new(Vec::new());
        changed.apply(&Edit::new("", [change]));
        archive::texts("name", &changed.records())
            .iter()
            .for_each(|(path, text)| zip.add(path, text.as_bytes()).unwrap());
        open(&zip.finish().unwrap())
    };
    assert_refused(with(Record::Classes(Vec::new())), "unknown class");
    assert_refused(
        with(Record::Labels(id, Some(Layer::filled(3, 3, Some(Label::direct(2))).into()))),
        "not of its size",
    );
    assert_refused(with(Record::Image(id, None)), "missing image");
    assert_refused(with(Record::Painted(None)), "is missing");
}

#[test]
fn no_edit_or_undo_leaves_a_project_that_cannot_be_opened() {
    let original = open(FIRST_VERSION).unwrap();
    let (&id, layer) = original.labels.iter().next().unwrap();
    let reopens = |document: &Document| {
        let saved =
            document.records().iter().map(format::encode).map(|(key, text)| (key, text.unwrap())).collect::<Vec<_>>();
        assert_eq!(&format::decode_document(saved).unwrap(), document);
    };
    let of_a_lost_class = layer.map(|label| Some(Label { class: 99, ..label }));
    for record in [
        Record::Classes(original.classes[1..].into()),
        Record::Classes(Vec::new()),
        Record::Image(id, None),
        Record::Labels(id, Some(of_a_lost_class.into())),
    ] {
        let mut document = original.clone();
        let mut history = History::default();
        history.commit(&mut document, Edit::new("", [record])).unwrap();
        reopens(&document);
        history.undo(&mut document);
        assert_eq!(document, original);
    }

    let mut document = original.clone();
    let mut history = History::default();
    history.commit(&mut document, Edit::new("", [Record::Labels(id, None)]));
    document.apply(&Edit::new("set aside", document.remove_image(id)));
    history.undo(&mut document);
    reopens(&document);
}
