//! COCO annotations: one uncompressed run-length mask for each class in each image.

use crate::imaging::{Mask, mask};
use crate::labels::Class;
use serde::{Deserialize, Serialize};

/// The file's names in an export. CVAT looks only for the second.
pub const PATHS: [&str; 2] = ["coco.json", "annotations/instances_default.json"];
/// Tells an import that what no annotation covers is unlabelled, and not background.
pub(super) const DESCRIPTION: &str = "Masks from Textonic";

/// The pixels of one class in one image.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Region {
    class: u8,
    area: u64,
    /// The bounding box. Its right and bottom are just outside.
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
    /// Lengths of alternating runs, outside first, down the columns.
    counts: Vec<usize>,
    /// The pixels that `counts` cover so far.
    covered: usize,
}

impl Region {
    fn starting_at(class: u8, x: usize, y: usize) -> Self {
        Self { class, area: 0, left: x, top: y, right: x, bottom: y, counts: Vec::new(), covered: 0 }
    }

    /// Adds `len` pixels down from (`x`, `y`) in an image of that `height`. Runs must come in column order.
    fn add_run(&mut self, x: usize, y: usize, len: usize, height: usize) {
        let start = x * height + y;
        match self.counts.last_mut() {
            // It continues the run that ended the last column.
            Some(last) if start == self.covered => *last += len,
            _ => self.counts.extend([start - self.covered, len]),
        }
        self.covered = start + len;
        self.area += len as u64;
        self.top = self.top.min(y);
        self.right = x + 1;
        self.bottom = self.bottom.max(y + len);
    }
}

/// One image's part of the file, which is much smaller than its mask.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Annotated {
    name: String,
    width: usize,
    height: usize,
    regions: Vec<Region>,
}

/// Encodes the mask of the image called `name`. Unlabelled pixels get no annotation.
pub fn annotate(name: String, mask: &Mask) -> Annotated {
    let mut by_id: Vec<Option<Region>> = vec![None; mask::IDS];
    let mut column = Vec::new();
    for x in 0..mask.width {
        column.clear();
        column.extend(mask.data[x..].iter().step_by(mask.width));
        let mut y = 0;
        for run in column.chunk_by(u8::eq) {
            let region = by_id[usize::from(run[0])].get_or_insert_with(|| Region::starting_at(run[0], x, y));
            region.add_run(x, y, run.len(), mask.height);
            y += run.len();
        }
    }
    let mut regions: Vec<Region> =
        by_id.into_iter().flatten().filter(|region| region.class != mask::UNLABELLED).collect();
    for region in &mut regions {
        if region.covered < mask.data.len() {
            region.counts.push(mask.data.len() - region.covered);
        }
    }
    Annotated { name, width: mask.width, height: mask.height, regions }
}

#[derive(Serialize)]
struct File<'a> {
    info: Info,
    images: Vec<Image<'a>>,
    categories: Vec<Category<'a>>,
    annotations: Vec<Annotation<'a>>,
}

#[derive(Serialize)]
struct Info {
    description: &'static str,
}

#[derive(Serialize)]
struct Image<'a> {
    id: usize,
    file_name: &'a str,
    width: usize,
    height: usize,
}

#[derive(Serialize)]
struct Category<'a> {
    id: u16,
    name: &'a str,
    color: [u8; 3],
}

#[derive(Serialize)]
struct Annotation<'a> {
    id: usize,
    image_id: usize,
    category_id: u8,
    /// Tools leave a crowd out of training and scoring.
    iscrowd: u8,
    area: u64,
    /// Left, top, width and height.
    bbox: [usize; 4],
    segmentation: Runs<'a>,
}

#[derive(Serialize)]
struct Runs<'a> {
    /// Height and width.
    size: [usize; 2],
    counts: &'a [usize],
}

/// The text of `coco.json`.
pub fn write(images: &[Annotated], classes: &[Class]) -> String {
    let categories =
        classes.iter().map(|class| Category { id: class.id, name: &class.name, color: class.colour }).collect();
    let mut file =
        File { info: Info { description: DESCRIPTION }, images: Vec::new(), categories, annotations: Vec::new() };
    for (image_id, image) in (1..).zip(images) {
        file.images.push(Image { id: image_id, file_name: &image.name, width: image.width, height: image.height });
        for region in &image.regions {
            file.annotations.push(Annotation {
                id: file.annotations.len() + 1,
                image_id,
                category_id: region.class,
                iscrowd: 0,
                area: region.area,
                bbox: [region.left, region.top, region.right - region.left, region.bottom - region.top],
                segmentation: Runs { size: [image.height, image.width], counts: &region.counts },
            });
        }
    }
    serde_json::to_string(&file).expect("numbers and names are JSON")
}
