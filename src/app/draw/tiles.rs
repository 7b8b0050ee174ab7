//! Small pictures of samples and images, cut from the previews off the main thread and kept for a while.
//! They are keyed by image and place, so filtering or reordering can never show the wrong one.

use super::pen::{self};
use crate::pipeline::packs::packs;
use crate::platform::{activity, browser, shared};
use crate::state::app;
use leptos::prelude::*;
use std::collections::{HashMap, VecDeque};
use textonic::Result;
use textonic::imaging::{Rect, look::Look};
use textonic::project::ImageId;
use web_sys::{ImageBitmap, ImageBitmapOptions, ResizeQuality};

const MAX_TILES: usize = 3000;
const MAX_PREVIEW_PIXELS: u32 = 24_000_000;
const SIDE: u32 = 128;

pub type Window = (ImageId, Rect);

#[derive(Default)]
struct Store {
    /// `None` for a tile that is on its way, or could not be made.
    tiles: HashMap<Window, Option<ImageBitmap>>,
    order: VecDeque<Window>,
    previews: VecDeque<(ImageId, ImageBitmap)>,
    wanted: HashMap<ImageId, Vec<Rect>>,
    is_loading: bool,
}

#[derive(Clone, Copy, Default)]
struct Tiles {
    store: StoredValue<Store>,
    arrived: Trigger,
}

shared!(fn tiles() -> Tiles);

/// The tile if it is at hand. If not, it is fetched, and whatever asked is run again when more have come.
pub fn tile(window: Window) -> Option<ImageBitmap> {
    app().look.track();
    let known = tiles().store.read_value().tiles.get(&window).cloned();
    if known.is_none() && request(window.0, Some(window.1)) {
        tiles().store.write_value().tiles.insert(window, None);
    }
    known.flatten().or_else(|| {
        tiles().arrived.track();
        None
    })
}

pub fn tile_at_hand(window: Window) -> Option<ImageBitmap> {
    tiles().store.read_value().tiles.get(&window)?.clone()
}

/// The whole preview of an image, on the same terms as [`tile`].
pub fn preview(id: ImageId) -> Option<ImageBitmap> {
    preview_at_hand(id).or_else(|| {
        request(id, None);
        tiles().arrived.track();
        None
    })
}

fn preview_at_hand(id: ImageId) -> Option<ImageBitmap> {
    tiles().store.read_value().previews.iter().find(|(known, _)| *known == id).map(|(_, bitmap)| bitmap.clone())
}

fn request(id: ImageId, rect: Option<Rect>) -> bool {
    if !packs().previews.read_untracked().contains_key(&id) {
        packs().previews.track();
        return false;
    }
    let mut store = tiles().store.write_value();
    store.wanted.entry(id).or_default().extend(rect);
    if !std::mem::replace(&mut store.is_loading, true) {
        /// Lets the next request start a new round, also when this one is dropped with its project.
        struct Round;
        impl Drop for Round {
            fn drop(&mut self) {
                let mut store = tiles().store.write_value();
                store.is_loading = false;
                store.wanted.clear();
                store.tiles.retain(|_, tile| tile.is_some());
            }
        }
        let round = Round;
        activity::chore(async move |_| {
            load_wanted().await;
            drop(round);
            Ok(())
        });
    }
    true
}

async fn load_wanted() {
    loop {
        let batch: Vec<_> = tiles().store.write_value().wanted.extract_if(|_, _| true).take(12).collect();
        if batch.is_empty() {
            return;
        }
        let loaded = futures::future::join_all(batch.into_iter().map(|(id, rects)| cut(id, rects))).await;
        if loaded.iter().any(Result::is_ok) {
            tiles().arrived.notify();
        }
    }
}

async fn cut(id: ImageId, rects: Vec<Rect>) -> Result<()> {
    let gone = || textonic::error!("the image is gone");
    let width = app().document.read_untracked().images.get(&id).ok_or_else(gone)?.header.width;
    let known = preview_at_hand(id);
    let whole: ImageBitmap = match known.clone() {
        Some(whole) => whole,
        None => {
            let jpeg = packs().previews.read_untracked().get(&id).ok_or_else(gone)?.to_blob();
            browser::settle(window().create_image_bitmap_with_blob(&jpeg).map_err(browser::explain)?).await?
        }
    };
    let look = app().look.get_untracked();
    let gain = f64::from(whole.width()) / width as f64;
    let one = |rect: &Rect| {
        let [x, y, width, height] = pen::area_of(*rect).map(|pixels| (pixels * gain) as i32);
        let options = ImageBitmapOptions::new();
        let shrink = (f64::from(SIDE) / f64::from(width.max(height))).min(1.0);
        options.set_resize_width(((f64::from(width) * shrink) as u32).max(1));
        options.set_resize_height(((f64::from(height) * shrink) as u32).max(1));
        options.set_resize_quality(ResizeQuality::Medium);
        let cutting = window().create_image_bitmap_with_image_bitmap_and_a_sx_and_a_sy_and_a_sw_and_a_sh_and_a_options(
            &whole,
            x,
            y,
            width.max(1),
            height.max(1),
            &options,
        );
        async move { in_look(look, browser::settle(cutting.map_err(browser::explain)?).await?).await }
    };
    let made = futures::future::try_join_all(rects.iter().map(one)).await?;
    if look != app().look.get_untracked() {
        rects.iter().for_each(|&rect| drop(tiles().store.write_value().tiles.remove(&(id, rect))));
        return Ok(());
    }
    let mut store = tiles().store.write_value();
    store.order.extend(rects.iter().map(|&rect| (id, rect)));
    store.tiles.extend(rects.into_iter().zip(made).map(|(rect, bitmap)| ((id, rect), Some(bitmap))));
    store.previews.extend(known.is_none().then_some((id, whole)));
    while let Some(oldest) = (store.order.len() > MAX_TILES).then(|| store.order.pop_front()).flatten() {
        if let Some(tile) = store.tiles.remove(&oldest).flatten() {
            tile.close();
        }
    }
    let is_full = |store: &Store| {
        store.previews.len() > 64
            || store.previews.iter().skip(14).map(|(_, one)| one.width() * one.height()).sum::<u32>()
                > MAX_PREVIEW_PIXELS
    };
    while is_full(&store) {
        if let Some((_, bitmap)) = &store.previews.pop_front() {
            bitmap.close();
        }
    }
    Ok(())
}

/// Each tile gets its own contrast, which brings out faint textures (Turtinen 2007, 5.2.2.1).
async fn in_look(look: Look, tile: ImageBitmap) -> Result<ImageBitmap> {
    let Some(mut pixels) = (look != Look::Plain).then(|| pen::pixels_of(&tile)).flatten() else { return Ok(tile) };
    let levels: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    look.adjust(&mut pixels, &levels);
    let adjusted = pen::sprite(&pixels, tile.width() as usize);
    tile.close();
    browser::settle(window().create_image_bitmap_with_html_canvas_element(&adjusted).map_err(browser::explain)?).await
}

pub fn set_look(look: Look) {
    let mut store = tiles().store.write_value();
    store.order.clear();
    store.tiles.extract_if(|_, tile| tile.is_some()).filter_map(|(_, tile)| tile).for_each(|tile| tile.close());
    app().look.set(look);
}
