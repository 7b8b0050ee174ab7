//! Which image has which label or mask, by a data set's folders or its table.

use crate::inputs::{self, Input};
use crate::output::{complain, say};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use textonic::exchange::label_table::{LabelTable, Row};
use textonic::exchange::legend::{self, LEGEND_NAME, Legend};
use textonic::exchange::names::{self, Finder};
use textonic::text;

/// Folders that divide a data set, and are no classes.
const SPLITS: [&str; 7] = ["train", "training", "test", "testing", "val", "valid", "validation"];

/// An image file with its class name, or the path of its mask.
pub struct Item {
    pub path: PathBuf,
    /// All pages, if none is named.
    pub page: Option<usize>,
    pub truth: String,
    pub group: Option<String>,
}

pub struct Listing {
    pub items: Vec<Item>,
    pub has_masks: bool,
}

impl Listing {
    pub fn of(data: &Path) -> Result<Self> {
        if !data.is_dir() {
            return Self::of_table(data);
        }
        match child(data, "images") {
            None => Self::of_classes(data),
            Some(images) => {
                let masks = child(data, "masks")
                    .context("there is a folder images, but no folder masks beside it; if it is a class, rename it")?;
                Ok(Self::of_masks(&images, &masks))
            }
        }
    }

    fn of_classes(folder: &Path) -> Result<Self> {
        let found = inputs::in_folder(folder, None);
        let in_class = |input: &Input| {
            let (class, _) = input.relative.split_once('/')?;
            Some(Item { path: input.path.clone(), page: None, truth: class.into(), group: None })
        };
        let items: Vec<Item> = found.iter().filter_map(in_class).collect();
        ensure!(!items.is_empty(), "expected a subfolder of images for each class, or the folders images and masks");
        let is_split = |item: &Item| SPLITS.iter().any(|split| split.eq_ignore_ascii_case(&item.truth));
        ensure!(!items.iter().all(is_split), "its subfolders are splits of the data, not classes; give one of them");
        if items.len() < found.len() {
            say(format_args!("{} images are in no class's subfolder, and are not used.", found.len() - items.len()));
        }
        Ok(Self { items, has_masks: false })
    }

    fn of_masks(images: &Path, masks: &Path) -> Self {
        let images = inputs::in_folder(images, None);
        let finder = Finder::new(images.iter().map(|image| image.relative.as_str()));
        let mut items = Vec::new();
        for mask in inputs::in_folder(masks, None) {
            let mut found = finder.find(&mask.relative);
            let mut page = None;
            if found.is_empty()
                && let Some((file, index)) = names::split_page_stem(&mask.relative)
            {
                found = finder.find(file);
                page = Some(index);
            }
            let truth = mask.path.display().to_string();
            match found[..] {
                [image] => items.push(Item { path: images[image].path.clone(), page, truth, group: None }),
                [] => complain(format_args!("{truth}: no image has this mask's name")),
                _ => complain(format_args!(
                    "{truth}: several images have this mask's name; add the image's extension to it"
                )),
            }
        }
        if items.len() < images.len() {
            say(format_args!("{} images have no mask, and are not used.", images.len() - items.len()));
        }
        Self { items, has_masks: true }
    }

    fn of_table(path: &Path) -> Result<Self> {
        let table = LabelTable::parse(&text::decode(&inputs::read_unnamed(path)?)?)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let item = |row: Row| {
            let (file, page) = names::split_page(&row.image).filter(|_| !folder.join(&row.image).exists()).unzip();
            let truth = if table.has_masks { folder.join(&row.value).display().to_string() } else { row.value };
            Item { path: folder.join(file.unwrap_or(&row.image)), page, truth, group: row.group }
        };
        Ok(Self { items: table.rows.into_iter().map(item).collect(), has_masks: table.has_masks })
    }
}

/// The file or folder of that name in `folder`, whatever its letter case.
fn child(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut entries = Path::new(".").join(folder).read_dir().ok()?.flatten();
    entries.find(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| folder.join(entry.file_name()))
}

/// The legend in or beside the folder `masks` that holds the mask, or else its own folder. Without one it is empty.
pub fn legend_near(mask: &Path) -> Result<Legend> {
    let masks =
        mask.ancestors().find(|folder| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("masks")));
    let folders = masks.or(mask.parent()).into_iter().flat_map(|folder| folder.ancestors().take(2));
    let Some(path) = folders.filter_map(|folder| child(folder, LEGEND_NAME)).next() else { return Ok(Legend::new()) };
    let legend = text::decode(&inputs::read(&path)?).and_then(|text| legend::parse_legend(&text));
    legend.with_context(|| path.display().to_string())
}
