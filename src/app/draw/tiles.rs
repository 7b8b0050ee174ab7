//! Small pictures of samples and images, cut from the previews off the main thread and kept for a while.
//!
//! They are keyed by image and place, so filtering or reordering can never show the wrong one.

use super::geometry::{Area, Transform};
use super::sprite;
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::tasks::{SILENT, Tasks};
use futures::future::{join_all, try_join_all};
use leptos::prelude::*;
use std::collections::{HashMap, HashSet, VecDeque};
use textonic::Result;
use textonic::imaging::Rect;
use textonic::imaging::look::Look;
use textonic::project::ImageId;
use web_sys::{ImageBitmap, ImageBitmapOptions, ResizeQuality};

/// Sharp in the largest place where a tile is shown.
const TILE_PIXELS: f64 = 128.0;
/// About 200 MB, and more than the largest map has nodes in view.
const MAX_TILES: usize = 3000;
/// Images are decoded this many at a time.
const IMAGES_AT_ONCE: usize = 12;
/// Decoded previews are kept up to this number and, beyond those of one batch and the viewer, these pixels.
const MAX_PREVIEWS: usize = 64;
const PREVIEWS_IN_USE: usize = IMAGES_AT_ONCE + 2;
const MAX_PREVIEW_PIXELS: u32 = 24_000_000;

/// A copy of an image at a size for the screen.
#[derive(Clone)]
pub struct PreviewFile {
    pub jpeg: Slice,
    /// The width of the image itself.
    pub full_width: usize,
    /// The image's, for errors.
    pub title: String,
    /// Those that it shows. With none, the first.
    pub channels: Vec<usize>,
}

/// A part of an image, in the image's own pixels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Crop {
    pub image: ImageId,
    pub rect: Rect,
}

#[derive(Default)]
struct Bitmaps {
    /// `None` for a tile that is on its way.
    tiles: HashMap<Crop, Option<ImageBitmap>>,
    /// The tiles that have come, the oldest first.
    order: VecDeque<Crop>,
    previews: VecDeque<(ImageId, ImageBitmap)>,
    wanted: HashMap<ImageId, Vec<Rect>>,
    is_loading: bool,
    /// The images whose last try failed. Each redraw tries again, but the person is told only once.
    failed: HashSet<ImageId>,
}

impl Bitmaps {
    fn drop_oldest_tiles(&mut self, keep: usize) {
        let excess = self.order.len().saturating_sub(keep);
        for crop in self.order.drain(..excess) {
            if let Some(Some(tile)) = self.tiles.remove(&crop) {
                tile.close();
            }
        }
    }

    fn drop_excess_previews(&mut self) {
        let is_full = |previews: &VecDeque<(ImageId, ImageBitmap)>| {
            let pixels: u32 = previews.iter().skip(PREVIEWS_IN_USE).map(|(_, one)| one.width() * one.height()).sum();
            previews.len() > MAX_PREVIEWS || pixels > MAX_PREVIEW_PIXELS
        };
        while is_full(&self.previews)
            && let Some((_, oldest)) = self.previews.pop_front()
        {
            oldest.close();
        }
    }
}

/// The browser frees a bitmap only at some later collection, unless it is closed.
impl Drop for Bitmaps {
    fn drop(&mut self) {
        self.drop_oldest_tiles(0);
        for (_, preview) in &self.previews {
            preview.close();
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tiles {
    files: RwSignal<HashMap<ImageId, PreviewFile>>,
    bitmaps: StoredValue<Bitmaps>,
    arrived: Trigger,
    look: RwSignal<Look>,
    /// How often previews have been replaced.
    generation: RwSignal<u32>,
    tasks: Tasks,
}

impl Tiles {
    pub fn new(files: RwSignal<HashMap<ImageId, PreviewFile>>, tasks: Tasks) -> Self {
        Self {
            files,
            bitmaps: StoredValue::default(),
            arrived: Trigger::new(),
            look: RwSignal::default(),
            generation: RwSignal::default(),
            tasks,
        }
    }

    /// The contrast of the image and of all small pictures.
    pub fn look(self) -> Look {
        self.look.get()
    }

    pub fn set_look(self, look: Look) {
        self.bitmaps.write_value().drop_oldest_tiles(0);
        self.look.set(look);
    }

    /// Whether the image's preview is of these channels.
    pub fn shows(self, image: ImageId, channels: &[usize]) -> bool {
        self.files.read_untracked().get(&image).is_none_or(|file| file.channels == channels)
    }

    pub fn replace_previews(self, jpegs: Vec<(ImageId, Slice)>, channels: &[usize]) {
        for (image, jpeg) in jpegs {
            if let Some(file) = self.files.write().get_mut(&image) {
                file.jpeg = jpeg;
                file.channels = channels.into();
            }
        }
        let mut bitmaps = self.bitmaps.write_value();
        bitmaps.drop_oldest_tiles(0);
        // They are not closed, as tiles may be being cut from them.
        bitmaps.previews.clear();
        *self.generation.write() += 1;
    }

    /// The tile if it is at hand. If not, it is fetched, and whatever asked is run again when more have come.
    pub fn tile(self, crop: Crop) -> Option<ImageBitmap> {
        self.look.track();
        self.generation.track();
        let known = self.bitmaps.read_value().tiles.get(&crop).cloned();
        if known.is_none() {
            self.request(crop.image, Some(crop.rect));
        }
        let tile = known.flatten();
        if tile.is_none() {
            self.arrived.track();
        }
        tile
    }

    pub fn tile_at_hand(self, crop: Crop) -> Option<ImageBitmap> {
        self.bitmaps.read_value().tiles.get(&crop)?.clone()
    }

    /// The whole preview of an image, on the same terms as [`Self::tile`].
    pub fn preview(self, image: ImageId) -> Option<ImageBitmap> {
        self.generation.track();
        let preview = self.preview_at_hand(image);
        if preview.is_none() {
            self.request(image, None);
            self.arrived.track();
        }
        preview
    }

    fn preview_at_hand(self, image: ImageId) -> Option<ImageBitmap> {
        let bitmaps = self.bitmaps.read_value();
        bitmaps.previews.iter().find(|(known, _)| *known == image).map(|(_, bitmap)| bitmap.clone())
    }

    fn request(self, image: ImageId, rect: Option<Rect>) {
        if !self.files.read_untracked().contains_key(&image) {
            self.files.track();
            return;
        }
        let mut bitmaps = self.bitmaps.write_value();
        bitmaps.wanted.entry(image).or_default().extend(rect);
        if let Some(rect) = rect {
            bitmaps.tiles.insert(Crop { image, rect }, None);
        }
        if !bitmaps.is_loading {
            bitmaps.is_loading = true;
            self.tasks.start(SILENT, async move |_| self.load_wanted().await);
        }
    }

    async fn load_wanted(self) -> Result<()> {
        let mut errors = Vec::new();
        loop {
            let batch: Vec<_> =
                self.bitmaps.write_value().wanted.extract_if(|_, _| true).take(IMAGES_AT_ONCE).collect();
            if batch.is_empty() {
                break;
            }
            let load = async |(image, rects)| (image, self.load(image, rects).await);
            let loaded = join_all(batch.into_iter().map(load)).await;
            // Redrawing after nothing but failures would only ask for the same again.
            if loaded.iter().any(|(_, outcome)| outcome.is_ok()) {
                self.arrived.notify();
            }
            errors.extend(loaded.into_iter().filter_map(|(image, outcome)| self.note_outcome(image, outcome)));
        }
        self.tasks.notices().warn_of("image", "could not be shown", errors);
        let mut bitmaps = self.bitmaps.write_value();
        bitmaps.is_loading = false;
        bitmaps.tiles.retain(|_, tile| tile.is_some());
        Ok(())
    }

    /// Gives the line for an error that is new, and withdraws that of one which is over.
    fn note_outcome(self, image: ImageId, outcome: Result<()>) -> Option<String> {
        let title = &self.files.read()[&image].title;
        let failed = &mut self.bitmaps.write_value().failed;
        if outcome.is_ok() && failed.remove(&image) {
            self.tasks.notices().withdraw_files([title.as_str()]);
        }
        outcome.err().filter(|_| failed.insert(image)).map(|error| format!("{title}: {error}"))
    }

    async fn load(self, image: ImageId, rects: Vec<Rect>) -> Result<()> {
        let file = self.files.read()[&image].clone();
        let generation = self.generation.get_untracked();
        let known = self.preview_at_hand(image);
        let preview = match known.clone() {
            Some(preview) => preview,
            None => bitmap(window().create_image_bitmap_with_blob(&file.jpeg.to_blob())).await?,
        };
        let look = self.look();
        let to_preview = Transform { scale: f64::from(preview.width()) / file.full_width as f64, shift: [0.0; 2] };
        let tiles = try_join_all(rects.iter().map(|&rect| cut(&preview, to_preview.area(rect), look))).await?;

        let is_current = generation == self.generation.get_untracked();
        let mut bitmaps = self.bitmaps.write_value();
        for (rect, tile) in rects.into_iter().zip(tiles) {
            let crop = Crop { image, rect };
            if is_current && look == self.look() {
                bitmaps.tiles.insert(crop, Some(tile));
                bitmaps.order.push_back(crop);
            } else {
                bitmaps.tiles.remove(&crop);
            }
        }
        if is_current && known.is_none() {
            bitmaps.previews.push_back((image, preview));
        }
        bitmaps.drop_oldest_tiles(MAX_TILES);
        bitmaps.drop_excess_previews();
        Ok(())
    }
}

async fn bitmap(making: std::result::Result<js_sys::Promise, wasm_bindgen::JsValue>) -> Result<ImageBitmap> {
    browser::resolve(making.map_err(browser::js_error)?).await
}

async fn cut(preview: &ImageBitmap, area: Area, look: Look) -> Result<ImageBitmap> {
    let [width, height] = [area.width, area.height].map(|side| side.floor().max(1.0));
    let shrink = (TILE_PIXELS / width.max(height)).min(1.0);
    let options = ImageBitmapOptions::new();
    options.set_resize_width(((width * shrink) as u32).max(1));
    options.set_resize_height(((height * shrink) as u32).max(1));
    options.set_resize_quality(ResizeQuality::Medium);
    let cutting = window().create_image_bitmap_with_image_bitmap_and_a_sx_and_a_sy_and_a_sw_and_a_sh_and_a_options(
        preview,
        area.x as i32,
        area.y as i32,
        width as i32,
        height as i32,
        &options,
    );
    let tile = bitmap(cutting).await?;
    if look == Look::Plain { Ok(tile) } else { with_contrast(tile, look).await }
}

/// Each tile gets its own contrast, which brings out faint textures (Turtinen 2007, 5.2.2.1).
async fn with_contrast(tile: ImageBitmap, look: Look) -> Result<ImageBitmap> {
    let Some(mut pixels) = sprite::pixels_of(&tile) else { return Ok(tile) };
    let levels: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    look.adjust(&mut pixels, &levels);
    let adjusted = sprite::from_pixels(&pixels, tile.width() as usize);
    tile.close();
    bitmap(window().create_image_bitmap_with_html_canvas_element(&adjusted)).await
}
