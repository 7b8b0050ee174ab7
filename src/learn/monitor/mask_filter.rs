//! Takes the flicker out of the masks of a video.

use crate::imaging::Mask;
use serde::{Deserialize, Serialize};

/// A temporal filter: a pixel changes its class only when two frames in a row agree on the new one.
///
/// It holds all its state and can be serialised, so it can travel to a worker with a mask and come back.
///
/// ```
/// use textonic::imaging::Mask;
/// use textonic::learn::monitor::MaskFilter;
///
/// let mut filter = MaskFilter::default();
/// let mut shown = Vec::new();
/// for class in [1, 2, 1, 2, 2] {
///     shown.push(filter.push(Mask::filled(1, 1, class)).at(0, 0));
/// }
/// assert_eq!(shown, [1, 1, 1, 1, 2]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MaskFilter {
    history: Option<History>,
}

/// Two masks of the same number of pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct History {
    /// The last mask as it came,
    raw: Mask,
    /// and as it is shown.
    filtered: Mask,
}

impl MaskFilter {
    /// The mask to show for the next frame's. The first one passes unchanged, as does one of another size.
    pub fn push(&mut self, raw: Mask) -> &Mask {
        let mut filtered = raw.clone();
        if let Some(last) = &self.history
            && last.raw.data.len() == raw.data.len()
        {
            for (class, &last_raw, &shown) in itertools::izip!(&mut filtered.data, &last.raw.data, &last.filtered.data)
            {
                *class = if *class == last_raw { *class } else { shown };
            }
        }
        &self.history.insert(History { raw, filtered }).filtered
    }
}
