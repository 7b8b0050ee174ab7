//! Which families of features to compute, and their rows side by side.

use super::family::Family;
use super::syntax::Term;
use super::{Block, Blocks, Input, Operator};
use crate::labels::Unit;
use crate::math::{self, Matrix};
use crate::{Result, ensure};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

/// Families in the order of their columns. With none it is `auto`, which [`FeatureSpec::resolved`] settles.
///
/// ```
/// use textonic::features::{FeatureSpec, Role};
///
/// let spec: FeatureSpec = "riu2:8,1+16,2 centiles".parse()?;
/// assert_eq!(spec.dims(), 10 + 18 + 15);
/// assert_eq!(spec.blocks().columns(|block| block.role == Role::Colour), Vec::from_iter(28..43));
/// # Ok::<(), textonic::Error>(())
/// ```
#[derive(Clone, Debug, Default, SerializeDisplay, DeserializeFromStr)]
pub struct FeatureSpec(Arc<Members>);

#[derive(Debug, Default)]
struct Members {
    terms: Vec<Term>,
    families: Vec<Arc<dyn Family>>,
    stored: Blocks,
    full: Blocks,
}

impl PartialEq for FeatureSpec {
    fn eq(&self, other: &Self) -> bool {
        self.terms() == other.terms()
    }
}

static DEFAULT_FOR_IMAGES: LazyLock<FeatureSpec> = LazyLock::new(|| "material".parse().expect("a listed family"));
static DEFAULT_FOR_PATCHES: LazyLock<FeatureSpec> = LazyLock::new(|| "scene".parse().expect("a listed family"));

impl FeatureSpec {
    pub(super) fn new(members: Vec<(Term, Arc<dyn Family>)>) -> Self {
        let (terms, families) = members.into_iter().unzip();
        Self::of(terms, families)
    }

    /// With the columns of all its families once for each of so many channels. It is written as before.
    pub(super) fn repeated(self, channels: usize) -> Self {
        if channels <= 1 {
            return self;
        }
        Self::of(self.0.terms.clone(), std::iter::repeat_n(&self.0.families, channels).flatten().cloned().collect())
    }

    fn of(terms: Vec<Term>, families: Vec<Arc<dyn Family>>) -> Self {
        let pooled_blocks = |family: &Arc<dyn Family>| match family.pooling() {
            Some(pooling) => pooling.pooled_blocks(),
            None => family.blocks(),
        };
        let stored = Blocks::new(families.iter().map(|family| family.blocks()).collect());
        let full = Blocks::new(families.iter().map(pooled_blocks).collect());
        Self(Arc::new(Members { terms, families, stored, full }))
    }

    pub(super) fn terms(&self) -> &[Term] {
        &self.0.terms
    }

    pub fn is_auto(&self) -> bool {
        self.terms().is_empty()
    }

    /// The same, or for `auto` today's default for that unit.
    pub fn resolved(&self, unit: Unit) -> Self {
        match unit {
            _ if !self.is_auto() => self.clone(),
            Unit::Image => DEFAULT_FOR_IMAGES.clone(),
            Unit::Patch(_) => DEFAULT_FOR_PATCHES.clone(),
        }
    }

    /// The columns of [`Self::expand`]: all that a classifier or a map may look at.
    pub fn blocks(&self) -> &Blocks {
        &self.0.full
    }

    /// The columns of [`Self::extract`].
    pub fn stored_blocks(&self) -> &Blocks {
        &self.0.stored
    }

    /// The length of a row as the command and the module hand it out. A full row also has the blocks that are not local.
    pub fn dims(&self) -> usize {
        self.blocks().columns(Block::is_local).len()
    }

    /// Whether values depend on the intensity range, and not only on which pixel is brighter.
    pub fn needs_range(&self) -> bool {
        self.0.families.iter().any(|family| family.needs_range())
    }

    pub fn has_augmentation(&self) -> bool {
        self.0.families.iter().any(|family| family.has_augmentation())
    }

    /// Whether any family describes the surroundings of a patch too.
    pub fn is_pooled(&self) -> bool {
        self.0.families.iter().any(|family| family.pooling().is_some())
    }

    /// Whether all do, so that none is left with the few pixels of a tiny patch.
    pub fn is_wholly_pooled(&self) -> bool {
        self.0.families.iter().all(|family| family.pooling().is_some())
    }

    /// The first plain LBP operator.
    pub fn operator(&self) -> Option<Operator> {
        self.0.families.iter().find_map(|family| family.operator())
    }

    /// Discs need features whose value for an area is the mean of the values of its parts.
    pub fn check_discs(&self) -> Result<()> {
        for (term, family) in self.terms().iter().zip(&self.0.families) {
            ensure!(
                family.is_additive(),
                "discs cannot be used with {} features; choose other features or masks",
                term.name
            );
        }
        Ok(())
    }

    /// The rows to store: one for each cell of the input.
    pub fn extract(&self, input: &Input) -> Result<Matrix> {
        let parts = self.0.families.iter().map(|family| family.extract(input));
        Ok(side_by_side(parts.collect::<Result<_>>()?))
    }

    /// The rows to store, and a second example of each, in which every family has its own augmentation, if any.
    pub fn extract_augmented(&self, input: &Input) -> Result<[Matrix; 2]> {
        let mut plain_parts = Vec::new();
        let mut augmented_parts = Vec::new();
        for family in &self.0.families {
            let [plain, augmented] = family.extract_augmented(input)?;
            plain_parts.push(plain);
            augmented_parts.push(augmented);
        }
        Ok([plain_parts, augmented_parts].map(side_by_side))
    }

    /// The full rows of the `picks`, or of all, from the stored `rows` of a grid with `cols` columns.
    pub fn expand<'a>(&self, rows: &'a Matrix, cols: usize, picks: Option<&[usize]>) -> Cow<'a, Matrix> {
        if !self.is_pooled() {
            return picks.map_or(Cow::Borrowed(rows), |picks| Cow::Owned(math::select(rows.view(), picks)));
        }
        let mut parts = Vec::new();
        for (family, columns) in self.0.families.iter().zip(self.stored_blocks().family_columns()) {
            let own = if columns.len() == rows.ncols() {
                Cow::Borrowed(rows)
            } else {
                Cow::Owned(math::owned(rows.slice(ndarray::s![.., columns])))
            };
            parts.push(match (family.pooling(), picks) {
                (Some(pooling), _) => pooling.pool(&own, cols, picks),
                (None, Some(picks)) => math::select(own.view(), picks),
                (None, None) => own.into_owned(),
            });
        }
        Cow::Owned(side_by_side(parts))
    }
}

/// [`math::join`] without a copy where there is one part.
pub(super) fn side_by_side(mut parts: Vec<Matrix>) -> Matrix {
    if parts.len() == 1 { parts.remove(0) } else { math::join(&parts) }
}
