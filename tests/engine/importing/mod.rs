//! Data sets as they are really laid out, from their files to the labels in a document.

mod geojson;
mod layouts;
mod masks;
mod shapes;
mod tables;

use crate::support::*;
use itertools::Itertools;
use std::collections::BTreeMap;
use textonic::exchange::mask_classes::match_values;
use textonic::exchange::mask_set::MaskSet;
use textonic::exchange::mask_source::MaskSource;
use textonic::exchange::plan::{Entry, Files, Options, Plan};
use textonic::exchange::renders;
use textonic::imaging::{self, Mask, Picture, encode_jpeg, encode_png};
use textonic::labels::{IGNORED, Unit};
use textonic::project::{Document, Edit, FileId, ImageEntry, ImageId};

const WIDTH: usize = 48;
const HEIGHT: usize = 32;

/// A block of class 1 and a block of class 2, which move with the number, on a ground of 0.
fn ids(number: usize) -> Mask {
    Mask::from_fn(WIDTH, HEIGHT, |x, y| match (x.wrapping_sub(number % 8), y) {
        (4..20, 4..16) => 1,
        (26..36, 18..28) => 2,
        _ => 0,
    })
}

/// The pixels of 0, 1 and 2 in each of those.
const AREAS: [u64; 3] = [1244, 192, 100];

fn picture(number: usize) -> Picture {
    noise(WIDTH, HEIGHT, number as u64)
}

fn photo(number: usize) -> Vec<u8> {
    encode_png(&picture(number), None).unwrap()
}

fn jpeg(number: usize) -> Vec<u8> {
    encode_jpeg(&picture(number)).unwrap()
}

fn id_png(mask: &Mask) -> Vec<u8> {
    renders::id_png(mask).unwrap()
}

fn white(number: usize, class: u8) -> Vec<u8> {
    id_png(&ids(number).map(|id| if id == class { 255 } else { 0 }))
}

fn stack(pages: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut stack = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut stack).unwrap();
    for page in pages {
        encoder.write_image::<tiff::encoder::colortype::Gray8>(WIDTH as u32, HEIGHT as u32, &page).unwrap();
    }
    stack.into_inner()
}

#[derive(Clone, Default)]
struct Set(Vec<(String, Vec<u8>)>);

impl Files for Set {
    fn bytes(&self, entry: usize) -> textonic::Result<Vec<u8>> {
        Ok(self.0[entry].1.clone())
    }

    fn text(&self, entry: usize) -> textonic::Result<String> {
        textonic::text::decode(&self.0[entry].1)
    }
}

struct Imported {
    plan: Plan,
    document: Document,
    /// Of the masks that could not be read.
    errors: Vec<String>,
    guess: Option<String>,
}

impl Set {
    fn with(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.push((path.into(), bytes.into()));
        self
    }

    /// A file for each number, which stands for `#` in the path.
    fn each(self, numbers: std::ops::Range<usize>, path: &str, file: impl Fn(usize) -> Vec<u8>) -> Self {
        numbers.fold(self, |set, number| set.with(&path.replace('#', &number.to_string()), file(number)))
    }

    /// Four images, each with a mask.
    fn pairs(image: &str, mask: &str, file: impl Fn(usize) -> Vec<u8>) -> Self {
        Self::default().each(0..4, image, photo).each(0..4, mask, file)
    }

    fn import(&self) -> Imported {
        self.import_into(Document::default(), Options::default())
    }

    fn import_into(&self, mut document: Document, options: Options) -> Imported {
        let entry = |(path, bytes): &(String, Vec<u8>)| {
            let picture = imaging::headers(bytes).ok().map(|headers| (FileId::of(bytes), headers));
            Entry { path: path.clone(), picture, ..Entry::default() }
        };
        let known = document.images.iter().filter(|(id, _)| id.page == 0).map(|(id, own)| Entry {
            path: own.name.clone(),
            picture: Some((id.file, vec![own.header.clone(); own.pages as usize])),
            is_in_project: true,
            choice: None,
        });
        let entries = self.0.iter().map(entry).chain(known).collect_vec();
        let classes = document.classes.iter().map(|class| class.name.clone()).collect();
        let plan = Plan::new(&entries, self, &Options { classes, ..options });
        let listed = plan.lines.iter().flat_map(|line| line.entries.clone()).sorted().collect_vec();
        assert_eq!(listed, (0..self.0.len()).collect_vec(), "every file is in one line of the plan");

        for &index in &plan.images {
            let (file, headers) = entries[index].picture.clone().unwrap();
            let pages = headers.len() as u32;
            for (page, header) in (0..).zip(headers) {
                let own = ImageEntry { name: entries[index].path.clone(), pages, header, ..ImageEntry::default() };
                document.images.entry(ImageId { file, page }).or_insert(own);
            }
        }
        let read = MaskSource::read_all(plan.masks.iter().map(|own| &own.source), |entry| self.bytes(entry));
        let (mut masks, errors): (Vec<_>, Vec<_>) =
            plan.masks.iter().zip(read).map(|(own, mask)| Ok((own, mask.map_err(|error| error.0)?))).partition_result();
        let named = masks.iter_mut().map(|(own, mask)| (own.path.as_str(), mask)).collect();
        let set = MaskSet::settle(named, plan.legend.clone()).unwrap();
        let matching = match_values(&set, &set.unlabelled, &mut document.classes).unwrap();
        document.settings.config.unit = if masks.is_empty() { Unit::Image } else { Unit::Patch(8) };
        let layers = masks.iter().map(|(own, mask)| (*own, mask.resolve(&matching))).collect();
        let labelled = plan.label(&document, layers).unwrap();
        document.apply(&Edit::new("", labelled.records));
        Imported { plan, document, errors: [errors, labelled.conflicts].concat(), guess: set.guess }
    }
}

impl Imported {
    fn report(&self) -> String {
        let problems = self.plan.problems.iter().map(|problem| problem.text.clone());
        let lines = self.plan.lines.iter().map(ToString::to_string);
        lines.chain(problems).chain(self.errors.clone()).chain(self.plan.notes.clone()).join("\n")
    }

    /// The pixels of each class in the labels and the ground truth.
    fn areas(&self) -> BTreeMap<String, u64> {
        let mut areas = BTreeMap::new();
        for (rect, label) in
            self.document.labels.values().chain(self.document.truths.values()).flat_map(|own| own.rects())
        {
            let name = if label.class == IGNORED { "Ignored" } else { &self.document.class(label.class).unwrap().name };
            *areas.entry(name.to_owned()).or_default() += rect.pixels();
        }
        areas
    }

    /// Each of `images` images has these areas, and nothing went wrong.
    #[track_caller]
    fn assert_areas(&self, images: u64, expected: &[(&str, u64)]) {
        let expected = expected.iter().map(|&(name, area)| (name.to_owned(), images * area)).collect();
        assert_eq!(self.areas(), expected, "{}", self.report());
        assert_eq!(self.document.images.len() as u64, images, "{}", self.report());
        assert!(self.plan.problems.is_empty() && self.errors.is_empty(), "{}", self.report());
    }

    /// Every image has exactly the mask of its own number, in classes of those ids.
    #[track_caller]
    fn assert_paired(&self, numbers: std::ops::Range<usize>, file: impl Fn(usize) -> Vec<u8>) {
        assert_eq!(self.document.images.len(), numbers.len(), "{}", self.report());
        for number in numbers {
            let mask = self.mask(ImageId { file: FileId::of(&file(number)), page: 0 });
            assert!(mask == ids(number), "image {number} has another mask:\n{}", self.report());
        }
        assert!(self.plan.problems.is_empty(), "{}", self.report());
    }

    #[track_caller]
    fn mask(&self, image: ImageId) -> Mask {
        let layer = self.document.labels.get(&image).or(self.document.truths.get(&image));
        let layer = layer.unwrap_or_else(|| panic!("an image has no mask:\n{}", self.report()));
        layer.to_plane(WIDTH, HEIGHT, |label| label.map_or(255, |label| label.class as u8))
    }

    /// The images of each class: those to learn from, and those that are held out.
    fn counts(&self) -> Vec<(&str, usize, usize)> {
        let count = |layers: &BTreeMap<_, std::sync::Arc<textonic::labels::Layer>>, id| {
            layers.values().filter(|layer| layer.rects().any(|(_, label)| label.class == id)).count()
        };
        let Document { classes, labels, truths, .. } = &self.document;
        classes.iter().map(|class| (class.name.as_str(), count(labels, class.id), count(truths, class.id))).collect()
    }

    #[track_caller]
    fn assert_says(&self, words: &str) {
        assert!(self.report().contains(words), "no \"{words}\" in:\n{}", self.report());
    }
}
