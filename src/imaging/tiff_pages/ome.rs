//! The XML of an OME-TIFF, and the like that GDAL names its bands in.

use super::directory::Directory;
use super::stack::Page;
use crate::imaging::PixelSize;
use crate::imaging::microns_in;
use roxmltree::{Document, Node};
use std::collections::BTreeMap;
use tiff::tags::Tag;

const GDAL_METADATA: Tag = Tag::Unknown(42112);

fn children<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn count(node: Node, attribute: &str) -> Option<u64> {
    node.attribute(attribute)?.trim().parse::<u32>().ok().map(u64::from)
}

/// `None` if the description is not OME's. `layers` has the layer of each directory, unless that is a thumbnail.
pub fn pages(description: &str, layers: &[Option<usize>]) -> Option<Vec<Page>> {
    let document = Document::parse(description).ok()?;
    let root = Some(document.root_element()).filter(|root| root.tag_name().name() == "OME")?;
    let mut free = layers.to_vec();
    let all_pixels = children(root, "Image").flat_map(|image| children(image, "Pixels"));
    Some(all_pixels.flat_map(|pixels| pages_of(pixels, root.attribute("UUID"), &mut free)).collect())
}

/// One page for each depth and time. It takes its layers out of `free`.
fn pages_of(pixels: Node, own_file: Option<&str>, free: &mut [Option<usize>]) -> Vec<Page> {
    let channels: Vec<Node> = children(pixels, "Channel").collect();
    let samples = channels.first().and_then(|&channel| count(channel, "SamplesPerPixel")).unwrap_or(1).max(1);
    let size = |axis: char| {
        let size = count(pixels, &format!("Size{axis}")).unwrap_or(1);
        (if axis == 'C' { size / samples } else { size }).max(1)
    };
    // The first axis changes fastest from one plane to the next.
    let mut strides = BTreeMap::new();
    let mut planes = 1_u64;
    for axis in pixels.attribute("DimensionOrder").unwrap_or("XYCZT").chars().filter(|axis| "CZT".contains(*axis)) {
        strides.insert(axis, planes);
        planes = planes.saturating_mul(size(axis));
    }
    let channel_stride = strides.get(&'C').copied().unwrap_or(1);
    let channel_count = size('C');

    // By the plane of the first channel, and then by channel.
    let mut found: BTreeMap<u64, BTreeMap<u64, usize>> = BTreeMap::new();
    let mut take = |first_directory: u64, first_plane: u64, len: u64| {
        let own = free.iter_mut().skip(first_directory as usize);
        for (plane, layer) in (first_plane..planes.min(first_plane.saturating_add(len))).zip(own) {
            let channel = plane / channel_stride % channel_count;
            if let Some(layer) = layer.take() {
                found.entry(plane - channel * channel_stride).or_default().insert(channel, layer);
            }
        }
    };
    if children(pixels, "TiffData").next().is_none() {
        take(0, 0, planes);
    }
    for data in children(pixels, "TiffData") {
        let file = children(data, "UUID").next().and_then(|uuid| uuid.text());
        if file.zip(own_file).is_some_and(|(file, own)| file.trim() != own) {
            continue;
        }
        let along =
            |(axis, &stride): (&char, &u64)| stride.saturating_mul(count(data, &format!("First{axis}")).unwrap_or(0));
        let directory = count(data, "IFD");
        let len = count(data, "PlaneCount").unwrap_or(if directory.is_some() { 1 } else { planes });
        take(directory.unwrap_or(0), strides.iter().map(along).fold(0, u64::saturating_add), len);
    }

    let name = |&channel: &u64| channels.get(channel as usize).and_then(|node| node.attribute("Name")).unwrap_or("");
    let pixel_size = pixel_size(pixels);
    let page = |layers: BTreeMap<u64, usize>| Page {
        names: layers.keys().map(name).map(String::from).collect(),
        layers: layers.into_values().collect(),
        pixel_size,
    };
    found.into_values().map(page).collect()
}

fn pixel_size(pixels: Node) -> Option<PixelSize> {
    let side = |axis: char| {
        let value: f64 = pixels.attribute(&*format!("PhysicalSize{axis}"))?.trim().parse().ok()?;
        Some(value * microns_in(pixels.attribute(&*format!("PhysicalSize{axis}Unit")).unwrap_or("µm"))?)
    };
    let width = side('X')?;
    PixelSize::new(width, side('Y').unwrap_or(width))
}

/// The names that GDAL has given some of the samples of a pixel, by their index.
pub fn gdal_band_names(directory: &Directory) -> Vec<(usize, String)> {
    let text = directory.text(GDAL_METADATA);
    let Ok(document) = Document::parse(&text) else { return Vec::new() };
    let items = children(document.root_element(), "Item").filter(|item| item.attribute("role") == Some("description"));
    items.filter_map(|item| Some((count(item, "sample")? as usize, item.text()?.to_owned()))).collect()
}
