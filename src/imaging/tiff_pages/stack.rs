//! Which directories of a TIFF make each image. ImageJ, OME and tifffile say which of them are channels.

use super::directory::{Directory, File, MAX_DIRECTORIES};
use super::raster::Raster;
use super::{MAX_PAGES, damaged, ome, sizes};
use crate::imaging::PixelSize;
use crate::{Result, ensure};
use itertools::Itertools;
use tiff::tags::Tag;

/// The pixels of one directory, or one slice of a stack that has a single directory.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub directory: Directory<'a>,
    pub slice: u64,
    pub transparency: Option<Directory<'a>>,
}

/// One image.
#[derive(Default)]
pub struct Page {
    /// Indices into the stack's layers, in the order of their channels.
    pub layers: Vec<usize>,
    /// Of its channels, if the description gives any.
    pub names: Vec<String>,
    pub pixel_size: Option<PixelSize>,
}

pub struct Stack<'a> {
    /// Without thumbnails, pyramid levels and masks.
    pub layers: Vec<Layer<'a>>,
    pub pages: Vec<Page>,
    /// Whether a program for microscopy wrote it.
    pub is_measured: bool,
}

impl<'a> Stack<'a> {
    pub fn of(bytes: &'a [u8]) -> Result<Self> {
        let directories = File(bytes).directories()?;
        let mut layers: Vec<Layer> = Vec::new();
        let mut layer_of_directory = Vec::new();
        for &directory in &directories {
            let owner = layers.last_mut().filter(|_| directory.is_companion());
            let is_layer = owner.is_none();
            match owner {
                Some(owner) if directory.is_transparency_mask() => owner.transparency = Some(directory),
                Some(_) => {}
                None => layers.push(Layer { directory, slice: 0, transparency: None }),
            }
            layer_of_directory.push(is_layer.then(|| layers.len() - 1));
        }

        let description = directories[0].text(Tag::ImageDescription);
        let is_imagej = is_imagej(&description);
        let of_ome = ome::pages(&description, &layer_of_directory);
        let is_measured = is_imagej || of_ome.is_some();
        let mut pages = match of_ome {
            Some(pages) => pages,
            None if is_imagej => imagej_pages(&description, &mut layers)?,
            None => tifffile_pages(&description, layers.len()).unwrap_or_default(),
        };
        // tifffile calls the first axis of any stack channels, unless it is told otherwise.
        let is_by_tifffile = description.starts_with("ImageJ=1.11a") || description.contains("Creator=\"tifffile");
        pages.retain(|page| !is_by_tifffile || page.layers.len() <= crate::imaging::MAX_CHANNELS);
        let pages = completed(pages, &layers);
        ensure!(pages.len() <= MAX_PAGES, "the TIFF has more than the limit of {MAX_PAGES} pages; split it");
        Ok(Self { layers, pages, is_measured })
    }
}

pub fn is_imagej(description: &str) -> bool {
    description.starts_with("ImageJ=") || description.starts_with("SCIFIO=")
}

/// The pages whose layers fit together, and a page for each other layer, in the order of the file.
fn completed(mut pages: Vec<Page>, layers: &[Layer]) -> Vec<Page> {
    const SHAPE: [Tag; 4] = [Tag::ImageWidth, Tag::ImageLength, Tag::BitsPerSample, Tag::SampleFormat];
    let shape = |&layer: &usize| SHAPE.map(|tag| layers[layer].directory.number(tag));
    pages.retain(|page| page.layers.len() == 1 || page.layers.iter().map(shape).all_equal());
    let mut is_taken = vec![false; layers.len()];
    for &layer in pages.iter().flat_map(|page| &page.layers) {
        is_taken[layer] = true;
    }
    let others = is_taken.iter().positions(|is_taken| !is_taken);
    pages.extend(others.map(|layer| Page { layers: vec![layer], ..Page::default() }));
    pages.sort_by_key(|page| page.layers[0]);
    pages
}

fn imagej_pages(description: &str, layers: &mut Vec<Layer>) -> Result<Vec<Page>> {
    let count = |key| sizes::setting(description, key).and_then(|value| value.parse().ok()).unwrap_or(1_usize);
    let first = layers[0];
    // Large stacks have one directory, after whose pixels those of the other slices follow.
    if layers.len() == 1 && first.directory.number(Tag::Compression).is_none_or(|compression| compression == 1) {
        let slices = count("images") as u64;
        let raster = Raster::of(first.directory, 0)?;
        let room = first.directory.file.0.len() as u64 / raster.bytes();
        // A slice that another program saved alone may still carry the stack's description.
        if room > 1 && slices > 1 {
            ensure!(slices <= room, "{}", damaged("its slices are cut short"));
            layers.extend((1..slices.min(MAX_DIRECTORIES as u64)).map(|slice| Layer { slice, ..first }));
        }
    }
    Ok(strided_pages(layers.len(), count("channels"), 1).unwrap_or_default())
}

/// tifffile describes an array as `{"shape": [2, 64, 64], "axes": "CYX"}`.
fn tifffile_pages(description: &str, layers: usize) -> Option<Vec<Page>> {
    let array: serde_json::Value = serde_json::from_str(description).ok()?;
    let (outer, _) = array["axes"].as_str()?.split_once("YX")?;
    let sides = array["shape"].as_array()?.iter().take(outer.len());
    let sides: Vec<usize> = sides.map(|side| side.as_u64()?.try_into().ok()).collect::<Option<_>>()?;
    let (&channels, inner) = sides.get(outer.find('C')?..)?.split_first()?;
    let product = |sides: &[usize]| sides.iter().try_fold(1_usize, |product, &side| product.checked_mul(side));
    (product(&sides)? == layers).then(|| strided_pages(layers, channels, product(inner)?))?
}

/// Pages of `channels` layers that lie `stride` apart, if the layers come out even.
fn strided_pages(layers: usize, channels: usize, stride: usize) -> Option<Vec<Page>> {
    let block = channels.checked_mul(stride).filter(|&block| block > 0 && layers.is_multiple_of(block))?;
    let page = |first: usize| Page { layers: (first..).step_by(stride).take(channels).collect(), ..Page::default() };
    Some((0..layers).filter(|layer| layer % block < stride).map(page).collect())
}
