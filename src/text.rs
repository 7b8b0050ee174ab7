//! Unicode's forms and encodings, and decimal numbers.
//!
//! In wasm the JavaScript engine normalises and decodes text, since it has the large tables for that already.

use crate::{Result, ensure};

#[cfg(not(target_arch = "wasm32"))]
mod platform {
    use unicode_normalization::UnicodeNormalization;

    /// With accents joined to their letters (NFC).
    pub fn composed(text: &str) -> String {
        text.nfc().collect()
    }

    /// Also with wide, joined and other variant letters made ordinary (NFKC).
    pub fn ordinary(text: &str) -> String {
        text.nfkc().collect()
    }

    /// Text in UTF-8, or in UTF-16 with its byte order mark.
    pub fn decode(bytes: &[u8]) -> crate::Result<String> {
        super::checked(encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }
}

#[cfg(target_arch = "wasm32")]
mod platform {
    use js_sys::JsString;

    pub fn composed(text: &str) -> String {
        if text.is_ascii() { text.into() } else { JsString::from(text).normalize("NFC").into() }
    }

    pub fn ordinary(text: &str) -> String {
        if text.is_ascii() { text.into() } else { JsString::from(text).normalize("NFKC").into() }
    }
}

pub use platform::*;

/// In lower case, for comparing names.
pub fn lower(text: &str) -> String {
    text.to_lowercase()
}

/// A key by which names sort as people count, whatever their letter case.
///
/// ```
/// let mut names = ["b1", "A10", "a9"];
/// names.sort_by_key(|name| textonic::text::CountingOrder::of(name));
/// assert_eq!(names, ["a9", "A10", "b1"]);
/// ```
#[derive(PartialEq, Eq)]
pub struct CountingOrder(String);

impl CountingOrder {
    pub fn of(name: &str) -> Self {
        Self(lower(name))
    }
}

impl Ord for CountingOrder {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        alphanumeric_sort::compare_str(&self.0, &other.0)
    }
}

impl PartialOrd for CountingOrder {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// A finite number.
///
/// ```
/// use textonic::text::decimal;
///
/// assert_eq!([".5", "-1e3", "inf", "1,5"].map(decimal), [Some(0.5), Some(-1000.0), None, None]);
/// ```
pub fn decimal(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Refuses what was decoded from another encoding, or from no text at all.
pub fn checked(decoded: String) -> Result<String> {
    ensure!(
        !decoded.contains(['\0', char::REPLACEMENT_CHARACTER]),
        "the text is not UTF-8; in a spreadsheet, save it as \"CSV UTF-8\""
    );
    Ok(decoded)
}
