//! Samples of the library, chosen on a map or in an image.

use std::ops::Range;
use textonic::labels::Origin;

#[derive(Clone, Debug)]
pub struct Selection {
    /// For each sample. It may be shorter than the library.
    is_chosen: Vec<bool>,
    count: usize,
    /// The origin of the labels that it will get.
    pub origin: Origin,
}

impl Default for Selection {
    fn default() -> Self {
        Self { is_chosen: Vec::new(), count: 0, origin: Origin::Cluster }
    }
}

impl Selection {
    pub fn of(samples: impl IntoIterator<Item = u32>, origin: Origin) -> Self {
        let mut selection = Self { origin, ..Self::default() };
        selection.mark(samples, true);
        selection
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn contains(&self, sample: u32) -> bool {
        self.is_chosen.get(sample as usize) == Some(&true)
    }

    pub fn mark(&mut self, samples: impl IntoIterator<Item = u32>, is_chosen: bool) {
        for sample in samples {
            if self.contains(sample) == is_chosen {
                continue;
            }
            let index = sample as usize;
            if index >= self.is_chosen.len() {
                self.is_chosen.resize(index + 1, false);
            }
            self.is_chosen[index] = is_chosen;
            self.count = if is_chosen { self.count + 1 } else { self.count - 1 };
        }
    }

    /// Rising.
    pub fn samples(&self) -> Vec<u32> {
        (0..).zip(&self.is_chosen).filter(|(_, is_chosen)| **is_chosen).map(|(sample, _)| sample).collect()
    }

    pub fn count_in(&self, samples: Range<usize>) -> usize {
        self.is_chosen.iter().skip(samples.start).take(samples.len()).filter(|is_chosen| **is_chosen).count()
    }
}
