//! COCO annotations: one uncompressed run-length mask for each class in each image.

use crate::imaging::{Mask, mask};
use crate::labels::Class;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    class: u8,
    area: u64,
    corners: [usize; 4],
    /// Lengths of alternating runs, outside first, down the columns.
    counts: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Annotated {
    name: String,
    size: [usize; 2],
    regions: Vec<Region>,
}

pub fn annotate(name: String, mask: &Mask) -> Annotated {
    let mut regions: Vec<Option<(Region, usize)>> = vec![None; 256];
    let mut column = Vec::new();
    for x in 0..mask.width {
        column.clear();
        column.extend(mask.data[x..].iter().step_by(mask.width));
        let mut y = 0;
        for run in column.chunk_by(u8::eq) {
            let fresh = || (Region { class: run[0], area: 0, corners: [x, y, x, y], counts: Vec::new() }, 0);
            let (region, end) = regions[usize::from(run[0])].get_or_insert_with(fresh);
            let start = x * mask.height + y;
            match region.counts.last_mut() {
                Some(last) if start == *end => *last += run.len(),
                _ => region.counts.extend([start - *end, run.len()]),
            }
            let [left, top, _, bottom] = region.corners;
            region.corners = [left, top.min(y), x + 1, bottom.max(y + run.len())];
            region.area = region.area + run.len() as u64;
            *end = start + run.len();
            y = y + run.len();
        }
    }
    let close = |(mut region, end): (Region, usize)| {
        region.counts.extend(Some(mask.data.len() - end).filter(|&rest| rest > 0));
        region
    };
    let regions = regions.into_iter().take(mask::UNLABELLED.into()).flatten().map(close).collect();
    Annotated { name, size: [mask.height, mask.width], regions }
}

#[derive(Serialize)]
struct File<'a> {
    info: Info,
    images: Vec<Image<'a>>,
    categories: Vec<Category<'a>>,
    annotations: Vec<Annotation<'a>>,
}

/// Empty, but some readers insist on it.
#[derive(Serialize)]
struct Info {}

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
}

#[derive(Serialize)]
struct Annotation<'a> {
    id: usize,
    image_id: usize,
    category_id: u8,
    /// Tools leave a crowd out of training and scoring.
    iscrowd: u8,
    area: u64,
    bbox: [usize; 4],
    segmentation: Runs<'a>,
}

#[derive(Serialize)]
struct Runs<'a> {
    size: [usize; 2],
    counts: &'a [usize],
}

pub fn write(images: &[Annotated], classes: &[Class]) -> String {
    let categories = classes.iter().map(|class| Category { id: class.id, name: &class.name }).collect();
    let mut file = File { info: Info {}, images: Vec::new(), categories, annotations: Vec::new() };
    for (image_id, Annotated { name, size, regions }) in (1..).zip(images) {
        file.images.push(Image { id: image_id, file_name: name, width: size[1], height: size[0] });
        for &Region { class, area, corners: [left, top, right, bottom], ref counts } in regions {
            file.annotations.push(Annotation {
                id: file.annotations.len() + 1,
                image_id,
                category_id: class,
                iscrowd: 0,
                area,
                bbox: [left, top, right - left, bottom - top],
                segmentation: Runs { size: *size, counts },
            });
        }
    }
    serde_json::to_string(&file).expect("numbers and names are JSON")
}
