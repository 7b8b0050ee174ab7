//! The full rows of an image's patches. The network's columns are many, so they are made only as they are read.

use super::{FeatureConfig, ImageFeatures, Tokens};
use crate::labels::Grid;
use crate::math::{self, Matrix};
use crate::work;
use std::borrow::Cow;

/// So many rows with the network's columns stay in the cache.
const ROWS_AT_ONCE: usize = 512;

pub struct FullRows<'a> {
    /// The first columns of each row. The network alone has none.
    families: Cow<'a, Matrix>,
    tokens: Option<&'a Tokens>,
    grid: Grid,
    /// The patch of each row, unless they are all there.
    picks: Option<Vec<usize>>,
}

impl FeatureConfig {
    /// Of some patches or of all: everything that a classifier or a map may look at.
    pub fn full_rows<'a>(&self, features: &'a ImageFeatures, picks: Option<&[usize]>) -> FullRows<'a> {
        FullRows::new(self, &features.rows, features.tokens.as_ref(), features.layout.grid, picks)
    }

    /// [`Self::full_rows`], all at once.
    pub fn expand<'a>(&self, features: &'a ImageFeatures, picks: Option<&[usize]>) -> Cow<'a, Matrix> {
        self.full_rows(features, picks).into_matrix()
    }

    /// The full row of a whole image's further example for training, if it has one.
    pub fn expand_augmented<'a>(&self, features: &'a ImageFeatures) -> Option<Cow<'a, Matrix>> {
        let tokens = features.tokens.as_ref();
        let turned = tokens.and_then(|tokens| tokens.augmented.as_deref());
        let stored = features.augmented.as_ref().or(turned.and(Some(&features.rows)))?;
        Some(FullRows::new(self, stored, turned.or(tokens), features.layout.grid, None).into_matrix())
    }

    pub fn expanded_dims(&self) -> usize {
        self.spec().blocks().dims()
    }
}

impl<'a> FullRows<'a> {
    fn new(
        config: &FeatureConfig,
        stored: &'a Matrix,
        tokens: Option<&'a Tokens>,
        grid: Grid,
        picks: Option<&[usize]>,
    ) -> Self {
        let spec = config.spec();
        let families = if spec.has_families() {
            spec.expand(stored, grid.cols(), picks)
        } else {
            Cow::Owned(Matrix::zeros((picks.map_or(grid.count(), <[usize]>::len), 0)))
        };
        let tokens = spec.uses_network().then(|| tokens.expect("features with the network have tokens"));
        Self { families, tokens, grid, picks: picks.map(Vec::from) }
    }

    pub fn count(&self) -> usize {
        self.families.nrows()
    }

    pub fn select(&self, rows: &[usize]) -> Matrix {
        let Some(tokens) = self.tokens else { return math::select(self.families.view(), rows) };
        let patches = Vec::from_iter(rows.iter().map(|&row| self.picks.as_ref().map_or(row, |picks| picks[row])));
        let learned = tokens.of_patches(self.grid, Some(&patches));
        if self.families.ncols() == 0 {
            learned
        } else {
            math::join(&[math::select(self.families.view(), rows), learned])
        }
    }

    pub fn into_matrix(self) -> Cow<'a, Matrix> {
        if self.tokens.is_some() { Cow::Owned(self.select(&Vec::from_iter(0..self.count()))) } else { self.families }
    }

    /// Whether all of them at once would take much more memory than the image's features do.
    pub(super) fn are_many(&self) -> bool {
        self.tokens.is_some() && self.count() > ROWS_AT_ONCE
    }

    /// Calls `read` on consecutive runs of the rows.
    pub(super) fn scan<T: Send>(&self, read: impl Fn(Matrix) -> T + Send + Sync) -> Vec<T> {
        work::map_blocks(self.count(), ROWS_AT_ONCE, |rows| read(self.select(&Vec::from_iter(rows))))
    }

    /// What `read` makes of the rows, a row for each.
    pub fn map(&self, read: impl Fn(&Matrix) -> Matrix + Send + Sync) -> Matrix {
        if self.tokens.is_none() {
            return read(&self.families);
        }
        let parts = self.scan(|rows| read(&rows));
        math::stack(&parts, parts.first().map_or(0, Matrix::ncols))
    }
}
