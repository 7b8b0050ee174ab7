//! Classes and their colours.

use crate::labels::{ClassId, IGNORED};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// A mask holds ids 0 to 254, and 255 means unlabelled.
pub const MAX_MASK_CLASSES: usize = 255;

/// What [`IGNORED`] is called. No new class can have this name.
pub const IGNORED_NAME: &str = "Ignored";

/// The colour-blind-safe sets of Okabe and Ito and of Paul Tol, the most distinct first.
const PALETTE: [u32; 14] = [
    0x56B4E9, 0xE69F00, 0x009E73, 0xCC79A7, 0xF0E442, 0xD55E00, 0x0072B2, 0x882255, 0x44AA99, 0x999933, 0x332288,
    0xDDCC77, 0xAA4499, 0x117733,
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Class {
    pub id: ClassId,
    pub name: String,
    pub colour: [u8; 3],
    /// How readily masks give pixels to it, within [`Self::SENSITIVITIES`]. At zero they are as the model learned them.
    pub sensitivity: i8,
}

impl Class {
    pub const SENSITIVITIES: RangeInclusive<i8> = -10..=10;

    /// What its sensitivity adds to the logarithm of its probability: two steps about double its odds.
    pub fn log_odds(&self) -> f32 {
        0.4 * f32::from(self.sensitivity)
    }

    /// A class in the first colour that none of the `others` has.
    pub fn new(id: ClassId, name: impl Into<String>, others: &[Self]) -> Self {
        let listed = PALETTE.into_iter();
        // Past the palette, a multiplicative hash spreads colours apart; the mask keeps them off black.
        let further = (1..).map(|count: u32| count.wrapping_mul(0x9E37_79B1) >> 8 | 0x0020_2020);
        let mut colours = listed.chain(further).map(|rgb| [(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8]);
        let taken: HashSet<_> = others.iter().map(|other| other.colour).collect();
        let colour = colours.find(|colour| !taken.contains(colour)).unwrap_or_default();
        Self { id, name: name.into(), colour, sensitivity: 0 }
    }

    /// The ids must fit a byte.
    pub fn mask_ids(classes: &[Self]) -> Vec<u8> {
        classes.iter().map(|class| class.id as u8).collect()
    }

    pub fn hex(&self) -> String {
        crate::imaging::mask::MaskValue::Colour(self.colour).to_string()
    }

    /// Reads `#rrggbb`.
    pub fn parse_colour(text: &str) -> Option<[u8; 3]> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6)?;
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some([red, green, blue])
    }
}

/// New ids start at 1, because other tools take 0 in a mask for background.
pub fn free_class_id(classes: &[Class]) -> ClassId {
    let taken: HashSet<_> = classes.iter().map(|class| class.id).collect();
    (1..255).chain([0]).chain(256..IGNORED).find(|id| !taken.contains(id)).unwrap_or(0)
}

/// What is left of a name without the ways in which people type the same word differently: letter case, width, how
/// accents are stored, and a full stop at the end.
pub fn plain_name(name: &str) -> String {
    crate::text::lower(&crate::text::ordinary(name.trim().trim_end_matches('.')))
}

/// The class of that [`plain_name`]. "Ignored" is the mark, unless a project was saved with a class of that name.
pub fn find_class(classes: &[Class], name: &str) -> Option<ClassId> {
    let plain = plain_name(name);
    let exact = classes.iter().find(|class| class.name == name.trim());
    let known = exact.or_else(|| classes.iter().find(|class| plain_name(&class.name) == plain));
    known.map(|class| class.id).or(plain.eq_ignore_ascii_case(IGNORED_NAME).then_some(IGNORED))
}

/// What [`find_class`] finds, or else a new class.
pub fn find_or_add_class(classes: &mut Vec<Class>, name: &str) -> ClassId {
    if let Some(known) = find_class(classes, name) {
        return known;
    }
    let id = free_class_id(classes);
    classes.push(Class::new(id, crate::text::composed(name.trim()), classes));
    id
}

/// Refuses classes whose ids do not fit the byte that a mask has for a pixel.
pub fn check_mask_ids(classes: &[Class]) -> Result<()> {
    ensure!(
        classes.iter().all(|class| usize::from(class.id) < MAX_MASK_CLASSES),
        "a mask holds at most {MAX_MASK_CLASSES} classes; merge some, or classify whole images"
    );
    Ok(())
}
