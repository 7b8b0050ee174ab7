//! Colours as CSS.

/// The luminance at which black and white text have the same contrast (WCAG 2).
const MIDDLE_LUMINANCE: f32 = 0.18;

pub fn css([red, green, blue]: [u8; 3]) -> String {
    format!("rgb({red} {green} {blue})")
}

/// Black or white, whichever can be read on the colour.
pub fn text_colour_on(background: [u8; 3]) -> &'static str {
    let [red, green, blue] = background.map(|channel| (f32::from(channel) / 255.0).powf(2.2));
    let luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    if luminance > MIDDLE_LUMINANCE { "#000" } else { "#fff" }
}
