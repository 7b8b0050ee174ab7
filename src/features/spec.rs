//! Which families of features to compute, and their rows side by side.

use super::family::Family;
use super::pretrained::Readout;
use super::syntax::Term;
use super::{Block, Blocks, Input, Operator};
use crate::labels::Unit;
use crate::math::{self, Matrix};
use crate::{Result, ensure};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

/// Families in the order of their columns, and after them perhaps the pretrained network. With neither it is `auto`,
/// which [`FeatureSpec::resolved`] settles.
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
    readout: Option<Readout>,
    stored: Blocks,
    full: Blocks,
}

impl PartialEq for FeatureSpec {
    fn eq(&self, other: &Self) -> bool {
        self.terms() == other.terms() && self.readout().map(Readout::name) == other.readout().map(Readout::name)
    }
}

static DEFAULT_FOR_IMAGES: LazyLock<FeatureSpec> = LazyLock::new(|| "material".parse().expect("a listed family"));
static DEFAULT_FOR_PATCHES: LazyLock<FeatureSpec> = LazyLock::new(|| "scene".parse().expect("a listed family"));

impl FeatureSpec {
    pub(super) fn new(members: Vec<(Term, Arc<dyn Family>)>, readout: Option<Readout>) -> Self {
        let (terms, families) = members.into_iter().unzip();
        Self::of(terms, families, readout)
    }

    /// With the columns of all its families once for each of so many channels. It is written as before.
    pub(super) fn repeated(self, channels: usize) -> Self {
        if channels <= 1 {
            return self;
        }
        let families = std::iter::repeat_n(&self.0.families, channels).flatten().cloned().collect();
        Self::of(self.0.terms.clone(), families, self.readout())
    }

    fn with_readout(&self, readout: Option<Readout>) -> Self {
        if readout == self.readout() {
            return self.clone();
        }
        Self::of(self.0.terms.clone(), self.0.families.clone(), readout)
    }

    /// The same families with the network, or without it.
    pub fn with_network(&self, is_wanted: bool) -> Self {
        self.with_readout(self.readout().or(Some(Readout::Patches)).filter(|_| is_wanted))
    }

    pub(super) fn network_alone(&self) -> Self {
        Self::default().with_readout(self.readout())
    }

    /// Once it is resolved, only the network alone has none.
    pub(super) fn has_families(&self) -> bool {
        !self.0.families.is_empty()
    }

    pub fn uses_network(&self) -> bool {
        self.readout().is_some()
    }

    pub(super) fn readout(&self) -> Option<Readout> {
        self.0.readout
    }

    fn of(terms: Vec<Term>, families: Vec<Arc<dyn Family>>, readout: Option<Readout>) -> Self {
        let pooled_blocks = |family: &Arc<dyn Family>| match family.pooling() {
            Some(pooling) => pooling.pooled_blocks(),
            None => family.blocks(),
        };
        let stored = Blocks::new(families.iter().map(|family| family.blocks()).collect());
        let full = Blocks::new(families.iter().map(pooled_blocks).chain(readout.map(Readout::blocks)).collect());
        Self(Arc::new(Members { terms, families, readout, stored, full }))
    }

    pub(super) fn terms(&self) -> &[Term] {
        &self.0.terms
    }

    /// Whether its families are left to the default, as in `auto` and `pretrained`.
    pub fn is_auto(&self) -> bool {
        self.terms().is_empty() && self.readout() != Some(Readout::Plain)
    }

    /// The same, or for `auto` today's default for that unit.
    pub fn resolved(&self, unit: Unit) -> Self {
        let families = match unit {
            _ if !self.is_auto() => self,
            Unit::Image => &DEFAULT_FOR_IMAGES,
            Unit::Patch(_) => &DEFAULT_FOR_PATCHES,
        };
        families.with_readout(self.readout().map(|readout| readout.for_unit(unit)))
    }

    /// The columns of [`Self::expand`] and then those of the network: all that a classifier or a map may look at.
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
        self.0.families.iter().any(|family| family.has_augmentation()) || self.readout() == Some(Readout::Images)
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
        ensure!(
            !self.uses_network(),
            "discs cannot be used with the pretrained network; choose fast features or other masks"
        );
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

    /// The families' columns of the full rows of the `picks`, or of all, from the stored `rows` of a grid with `cols` columns.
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
