use crate::support::*;
use std::collections::BTreeMap;
use std::io::Cursor;
use textonic::exchange::archive::{self, ProjectFile};
use textonic::exchange::bundle::{Bundle, BundleWriter};
use textonic::features::{Crop, FeatureConfig, Scale};
use textonic::imaging::Plane;
use textonic::labels::{Class, Label, Layer, Origin};
use textonic::math::Random;
use textonic::project::{Document, Edit, History, Paint, Record, format};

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
