//! The confusion matrix, and the figures that follow from it.

use serde::{Deserialize, Serialize};

/// A row for each true class and a column for each predicted one. A figure that would divide by zero is `None`.
///
/// ```
/// let mut confusion = textonic::learn::confusion::Confusion::new(2);
/// confusion.add(0, 0, 3);
/// confusion.add(1, 0, 1);
/// assert_eq!(confusion.accuracy(), Some(0.75));
/// assert_eq!(confusion.balanced_accuracy(), Some(0.5));
/// assert_eq!(confusion.precision(1), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    classes: usize,
    counts: Vec<u64>,
}

fn ratio(part: u64, whole: u64) -> Option<f32> {
    (whole > 0).then(|| (part as f64 / whole as f64) as f32)
}

fn mean(values: impl Iterator<Item = f32>) -> Option<f32> {
    let values: Vec<f32> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f32>() / values.len() as f32)
}

/// A share as "12.3%", or a dash.
pub fn percent(share: Option<f32>) -> String {
    share.map_or("–".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// The lower and upper end of the 95% Wilson score interval, when `right` of `total` trials succeeded.
pub fn interval(right: usize, total: usize) -> (f32, f32) {
    /// The 97.5th percentile of the standard normal distribution.
    const Z: f32 = 1.96;
    let count = total.max(1) as f32;
    let share = right as f32 / count;
    let centre = share + Z * Z / (2.0 * count);
    let scale = 1.0 + Z * Z / count;
    let half = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    (((centre - half) / scale).max(0.0), ((centre + half) / scale).min(1.0))
}

impl Confusion {
    pub fn new(classes: usize) -> Self {
        Self { classes, counts: vec![0; classes * classes] }
    }

    pub fn add(&mut self, truth: usize, predicted: usize, count: u64) {
        self.counts[truth * self.classes + predicted] += count;
    }

    pub fn merge(&mut self, other: &Self) {
        for (sum, count) in self.counts.iter_mut().zip(&other.counts) {
            *sum += count;
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u64]> {
        self.counts.chunks(self.classes.max(1))
    }

    pub fn at(&self, truth: usize, predicted: usize) -> u64 {
        self.counts[truth * self.classes + predicted]
    }

    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The samples that truly are of the class: its support.
    pub fn actual(&self, class: usize) -> u64 {
        (0..self.classes).map(|predicted| self.at(class, predicted)).sum()
    }

    fn predicted(&self, class: usize) -> u64 {
        (0..self.classes).map(|truth| self.at(truth, class)).sum()
    }

    pub fn accuracy(&self) -> Option<f32> {
        ratio((0..self.classes).map(|class| self.at(class, class)).sum(), self.total())
    }

    pub fn recall(&self, class: usize) -> Option<f32> {
        ratio(self.at(class, class), self.actual(class))
    }

    pub fn precision(&self, class: usize) -> Option<f32> {
        ratio(self.at(class, class), self.predicted(class))
    }

    /// Intersection over union: the Jaccard index.
    pub fn iou(&self, class: usize) -> Option<f32> {
        ratio(self.at(class, class), self.actual(class) + self.predicted(class) - self.at(class, class))
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(&self) -> Option<f32> {
        mean((0..self.classes).filter_map(|class| self.recall(class)))
    }

    pub fn mean_iou(&self) -> Option<f32> {
        mean((0..self.classes).filter_map(|class| self.iou(class)))
    }

    /// The class that `class` is most often taken for.
    pub fn main_rival(&self, class: usize) -> Option<usize> {
        (0..self.classes)
            .filter(|&other| other != class && self.at(class, other) > 0)
            .max_by_key(|&other| self.at(class, other))
    }
}
