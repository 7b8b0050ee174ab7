//! The areas of the classes in each image, folder or group.

use super::measurements::{MeasuredImage, Measurements};
use super::units::{Units, sizes_in_words};
use crate::project::OpenProject;
use itertools::Itertools;
use leptos::prelude::*;
use textonic::exchange::names::file_name;
use textonic::measure::shares::Spread;
use textonic::project::{ImageEntry, ImageId};
use textonic::text::CountingOrder;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    #[default]
    Image,
    Folder,
    Group,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Column {
    #[default]
    Name,
    /// By its place among the classes.
    Class(usize),
    Total,
}

/// How the table of areas is shown.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct AreaView {
    pub grouping: Grouping,
    /// In place of shares.
    pub shows_areas: bool,
    pub column: Column,
    pub is_descending: bool,
}

pub struct AreaRow {
    pub name: String,
    /// If it is of a single image.
    pub image: Option<ImageId>,
    /// For each class, over all its images.
    pub areas: Vec<f64>,
    /// The same for each of its images.
    pub parts: Vec<Vec<f64>>,
    pub pixel_size: String,
}

pub fn share(areas: &[f64], class: usize) -> Option<f64> {
    let total: f64 = areas.iter().sum();
    (total > 0.0).then(|| areas[class] / total)
}

/// Of a class's share. What has no area has no share, and does not count.
pub fn spread<'a>(all: impl Iterator<Item = &'a Vec<f64>>, class: usize) -> Option<Spread> {
    Spread::of(&all.filter_map(|areas| share(areas, class)).collect_vec())
}

impl AreaRow {
    pub fn of(name: String, images: &[MeasuredImage], units: Units) -> Self {
        let parts = images.iter().map(|&image| units.areas(image)).collect_vec();
        let classes = parts.first().map_or(0, Vec::len);
        Self {
            name,
            image: None,
            areas: (0..classes).map(|class| parts.iter().map(|areas| areas[class]).sum()).collect(),
            parts,
            pixel_size: sizes_in_words(images.iter().map(|image| image.geometry)),
        }
    }

    pub fn total(&self) -> f64 {
        self.areas.iter().sum()
    }
}

impl Grouping {
    fn name(self, id: ImageId, entry: &ImageEntry) -> String {
        match self {
            Self::Image => entry.title(id),
            Self::Folder => Some(entry.folder()).filter(|folder| !folder.is_empty()).unwrap_or("No folder").into(),
            Self::Group => entry.group.clone().unwrap_or_else(|| "No group".into()),
        }
    }

    /// The images, and whichever of folders and groups there are several of.
    pub fn useful(project: OpenProject) -> Vec<Self> {
        let is_useful = |grouping: &Self| {
            project.document.with_images(|all| !all.included().map(|(id, entry)| grouping.name(id, entry)).all_equal())
        };
        [Self::Image].into_iter().chain([Self::Folder, Self::Group].into_iter().filter(is_useful)).collect()
    }

    /// By name.
    pub fn rows(self, project: OpenProject, measurements: &Measurements, units: Units) -> Vec<AreaRow> {
        let document = project.document.content.read_untracked();
        let name = |id: ImageId| document.images.get(&id).map(|entry| self.name(id, entry)).unwrap_or_default();
        if self == Self::Image {
            let are_apart =
                measurements.images().map(|image| file_name(&name(image.surveyed.id)).to_owned()).all_unique();
            let row = |image: MeasuredImage| {
                let id = image.surveyed.id;
                let name = if are_apart { file_name(&name(id)).into() } else { name(id) };
                AreaRow { image: Some(id), ..AreaRow::of(name, &[image], units) }
            };
            return measurements.images().map(row).collect();
        }
        let groups = measurements.images().into_group_map_by(|image| name(image.surveyed.id));
        let rows = groups.into_iter().map(|(name, images)| AreaRow::of(name, &images, units));
        rows.sorted_by_cached_key(|row| CountingOrder::of(&row.name)).collect()
    }
}

impl AreaView {
    pub fn sort(self, rows: &mut [AreaRow]) {
        let key = |row: &AreaRow| match self.column {
            Column::Class(class) if class >= row.areas.len() => 0.0,
            Column::Class(class) if self.shows_areas => row.areas[class],
            Column::Class(class) => spread(row.parts.iter(), class).map_or(0.0, |spread| spread.mean),
            Column::Name => 0.0,
            Column::Total => row.total(),
        };
        // No key is negative, so their bits are in their order.
        rows.sort_by_cached_key(|row| key(row).to_bits());
        if self.is_descending {
            rows.reverse();
        }
    }
}
