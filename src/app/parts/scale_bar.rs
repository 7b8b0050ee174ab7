//! A scale bar in the corner of an image, and the size of a pixel in words.

use crate::draw::pane::Pane;
use crate::project::use_project;
use leptos::prelude::*;
use textonic::measure::distribution::round_step;
use textonic::measure::{Calibration, LengthUnit, significant};
use textonic::project::ImageId;

/// On the screen, the bar is from this long to two and a half times that.
const MIN_PIXELS: f64 = 48.0;

/// Such as "0.25 µm a pixel, from the file".
pub fn in_words(calibration: Calibration) -> String {
    format!("{} a pixel, {}", calibration.size_in_words(), calibration.source.words())
}

/// For a `stage` with that pane. An image without a pixel size has none.
pub fn view(pane: Pane, image: impl Fn() -> Option<ImageId> + Send + Sync + 'static) -> AnyView {
    let document = use_project().document;
    let calibration = Memo::new(move |_| document.calibration(image()?));
    let bar = Memo::new(move |_| {
        let microns_on_screen = calibration.get()?.size.width / pane.transform().scale;
        let (microns, length) = round_length(MIN_PIXELS * microns_on_screen);
        Some((length, format!("{:.1}px", microns / microns_on_screen)))
    });
    view! {
        <div class="scale-bar" class:hidden=move || bar.read().is_none()>
            <strong style:width=move || {
                bar.get().map(|(_, width)| width).unwrap_or_default()
            }>{move || bar.get().map(|(length, _)| length)}</strong>
        </div>
    }
    .into_any()
}

/// A bar of at least so many microns: its microns, and its caption.
pub fn round_length(least: f64) -> (f64, String) {
    let microns = round_step(least);
    let unit = LengthUnit::fitting(microns / 9.0);
    (microns, format!("{} {unit}", significant(unit.of(microns), 1)))
}
