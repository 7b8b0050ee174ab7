//! The text of a feature spec, such as `riu2:8,1+16,2+24,3 centiles`.
//!
//! A name may carry its family's version, as in `scene@1`. Without one, typed text means the newest version, and saved
//! text the first.

use super::families::{FAMILIES, family_names};
use super::family::{Constructor, Family, Registration, RingTerm};
use super::pretrained::Readout;
use super::{FeatureSpec, Ring};
use crate::{Context, Error, Result, ensure, error};
use itertools::Itertools;
use std::fmt;
use std::sync::Arc;

// These limits bound the time and the memory that one line of text can ask for.
const MAX_RADIUS: f32 = 64.0;
const MAX_SMOOTHING: f32 = 32.0;
const MAX_TOLERANCE: f32 = 100.0;
const MAX_TERMS: usize = 64;
pub(super) const MAX_DIMS: usize = 20_000;
/// A code has a bit for each neighbour.
const MAX_POINTS: f32 = u32::BITS as f32;

/// One family of a spec as it is written. A word with several rings makes a term for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Term {
    pub name: &'static str,
    version: u32,
    ring: Option<Ring>,
    tolerance: f32,
}

/// What a name without a version stands for.
#[derive(Clone, Copy)]
enum Unversioned {
    Newest,
    First,
}

fn number(text: &str) -> Option<f32> {
    crate::text::decimal(text).map(|number| number as f32)
}

fn parse_ring(text: &str) -> Result<Ring> {
    let numbers: Option<Vec<f32>> = text.split(',').map(number).collect();
    let (points, radius, smoothing) = match numbers.as_deref() {
        Some(&[points, radius]) => (points, radius, 0.0),
        Some(&[points, radius, smoothing]) => (points, radius, smoothing),
        _ => return Err(error!("a ring is P,R or P,R,SMOOTHING, such as 8,1")),
    };
    ensure!(
        (2.0..=MAX_POINTS).contains(&points) && points.fract() == 0.0,
        "P must be a whole number from 2 to {MAX_POINTS}"
    );
    ensure!((0.5..=MAX_RADIUS).contains(&radius), "R must be from 0.5 to {MAX_RADIUS}");
    ensure!((0.0..=MAX_SMOOTHING).contains(&smoothing), "smoothing must be from 0 to {MAX_SMOOTHING}");
    Ok(Ring { points: points as usize, radius, smoothing })
}

/// Every listed version of the family of that name.
fn versions(name: &str) -> impl Iterator<Item = &'static Registration> {
    FAMILIES.iter().filter(move |family| family.names.contains(&name))
}

/// The family that `NAME` or `NAME@VERSION` stands for, and its term without a ring.
fn look_up(text: &str, unversioned: Unversioned) -> Result<(&'static Registration, Term)> {
    let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
    let listed = FAMILIES.iter().flat_map(|family| family.names).find(|listed| **listed == name);
    let name = *listed.ok_or_else(|| error!("\"{name}\" is no family; use {}", family_names().join(", ")))?;
    let family = match (version, unversioned) {
        (Some(version), _) => versions(name).find(|family| family.version.to_string() == version),
        (None, Unversioned::Newest) => versions(name).max_by_key(|family| family.version),
        (None, Unversioned::First) => versions(name).min_by_key(|family| family.version),
    };
    let family = family.ok_or_else(|| error!("there is no such version of {name} here; update Textonic"))?;
    Ok((family, Term { name, version: family.version, ring: None, tolerance: 0.0 }))
}

fn parse_word(word: &str, unversioned: Unversioned) -> Result<Vec<(Term, Arc<dyn Family>)>> {
    let (name, rings) = word.split_once(':').map_or((word, None), |(name, rings)| (name, Some(rings)));
    let (family, term) = look_up(name, unversioned)?;
    let (construct, rings) = match (&family.constructor, rings) {
        (Constructor::Plain(construct), None) => return Ok(vec![(term, construct())]),
        (Constructor::Plain(_), Some(_)) => return Err(error!("{name} takes no rings")),
        (Constructor::OnRing(_), None) => return Err(error!("expected {name}:P,R such as {name}:8,1")),
        (Constructor::OnRing(construct), Some(rings)) => (construct, rings),
    };
    let (rings, tolerance) = rings.split_once('~').unwrap_or((rings, "0"));
    let tolerance = number(tolerance).filter(|levels| (0.0..=MAX_TOLERANCE).contains(levels));
    let tolerance = tolerance.ok_or_else(|| error!("the tolerance after ~ must be from 0 to {MAX_TOLERANCE}"))?;
    let mut members = Vec::new();
    for ring in rings.split('+') {
        let ring = parse_ring(ring)?;
        let family = construct(&RingTerm { name: term.name, ring, tolerance })?;
        members.push((Term { ring: Some(ring), tolerance, ..term }, family));
    }
    Ok(members)
}

/// `None` for a word that does not name the network.
fn parse_readout(word: &str) -> Result<Option<Readout>> {
    let (name, version) = word.split_once('@').map_or((word, None), |(name, version)| (name, Some(version)));
    let Some(readout) = Readout::named(name) else { return Ok(None) };
    let is_known = version.is_none_or(|version| version == Readout::VERSION.to_string());
    ensure!(is_known, "there is no such version of {name} here; update Textonic");
    Ok(Some(readout))
}

fn parse(text: &str, unversioned: Unversioned) -> Result<FeatureSpec> {
    let mut text = text.to_ascii_lowercase().split_whitespace().join(" ");
    for mark in [",", "+", ":", "~"] {
        text = text.replace(&format!(" {mark}"), mark).replace(&format!("{mark} "), mark);
    }
    if text == "auto" {
        return Ok(FeatureSpec::default());
    }
    ensure!(!text.is_empty(), "the feature spec is empty; try auto or riu2:8,1");
    let mut members = Vec::new();
    let mut readout = None;
    for word in text.split(' ') {
        let subject = format!("features \"{word}\"");
        match parse_readout(word).about(&subject)? {
            Some(named) => ensure!(readout.replace(named).is_none(), "{subject}: the network is named twice"),
            None => members.extend(parse_word(word, unversioned).about(&subject)?),
        }
    }
    let spec = (members.len() <= MAX_TERMS).then(|| FeatureSpec::new(members, readout));
    spec.filter(|spec| spec.dims() <= MAX_DIMS)
        .ok_or_else(|| error!("the features are past the limits of {MAX_TERMS} rings and {MAX_DIMS} values"))
}

impl std::str::FromStr for FeatureSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text, Unversioned::Newest)
    }
}

impl FeatureSpec {
    /// Reads a spec from a file, in which a name without a version means the first.
    pub fn parse_saved(text: &str) -> Result<Self> {
        parse(text, Unversioned::First)
    }

    /// The text with every family's version, such as `riu2@1:8,1 centiles@1`.
    pub fn to_versioned(&self) -> String {
        let network = self.readout().map(|readout| format!("{}@{}", readout.name(), Readout::VERSION));
        self.words(|_| true, network)
    }

    fn words(&self, shows_version: impl Fn(&Term) -> bool, network: Option<String>) -> String {
        let share_a_word = |a: &Term, b: &Term| a.ring.is_some() && *a == Term { ring: a.ring, ..*b };
        let words = self.terms().chunk_by(share_a_word);
        words.map(|terms| word(terms, &shows_version)).chain(network).join(" ")
    }
}

/// Terms that differ only in their rings, as one word.
fn word(terms: &[Term], shows_version: impl Fn(&Term) -> bool) -> String {
    let first = &terms[0];
    let mut word = first.name.to_owned();
    if shows_version(first) {
        word += &format!("@{}", first.version);
    }
    for (index, ring) in terms.iter().filter_map(|term| term.ring).enumerate() {
        let separator = if index == 0 { ':' } else { '+' };
        word += &format!("{separator}{},{}", ring.points, ring.radius);
        if ring.smoothing > 0.0 {
            word += &format!(",{}", ring.smoothing);
        }
    }
    if first.tolerance > 0.0 {
        word += &format!("~{}", first.tolerance);
    }
    word
}

impl fmt::Display for FeatureSpec {
    /// A version is shown only where the family has several, so the text means the same typed or saved.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::default() {
            return out.write_str("auto");
        }
        let network = self.readout().map(|readout| readout.name().to_owned());
        out.write_str(&self.words(|term| versions(term.name).count() > 1, network))
    }
}
