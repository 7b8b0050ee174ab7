//! Claims a stored project, and reads it.

use super::database::{Database, Entry};
use super::listing::{self, Listing};
use super::project_store::Claim;
use super::{autosave, cache, originals};
use crate::platform::blobs::Attachments;
use crate::platform::lock::IfHeld;
use crate::platform::pool::Pool;
use futures::future::try_join5;
use textonic::Result;
use textonic::jobs::opening::ParseRecords;
use textonic::project::{Document, format};

/// Where in the cache the packs of features are, the images' tokens, and the note of which map was last shown.
pub const FEATURE_PACKS: &str = "pack/";
pub const TOKENS: &str = "tokens/";
pub const MAP_CHOICE: &str = "map-choice";

/// All that a project is opened from.
pub struct Loaded {
    pub listing: Listing,
    pub claim: Claim,
    pub document: Document,
    pub original_packs: Vec<Entry>,
    pub feature_packs: Vec<Entry>,
    pub tokens: Vec<Entry>,
    pub map_choice: Option<Entry>,
}

impl Loaded {
    /// A project that is not in storage yet. It gets there with its first save.
    pub fn new(name: &str) -> Self {
        let listing = Listing::new(name);
        Self::empty(Claim::new(&listing, IfHeld::GiveUp), listing)
    }

    fn empty(claim: Claim, listing: Listing) -> Self {
        Self {
            listing,
            claim,
            document: Document::default(),
            original_packs: Vec::new(),
            feature_packs: Vec::new(),
            tokens: Vec::new(),
            map_choice: None,
        }
    }
}

/// A project that another tab keeps comes back empty, and one that has been deleted as `None`.
///
/// `known` may be outdated, as other tabs change a project's entry too.
pub async fn load(database: Database, pool: Pool, known: &Listing, if_held: IfHeld) -> Result<Option<Loaded>> {
    format::check_version(known.version)?;
    // Claiming comes before reading: the other tab's last write is then either read, or refused and shown as failed.
    let claim = Claim::new(known, if_held);
    let is_granted = claim.enforce(database).await?;
    let Some(listing) = listing::read(database, &known.id).await? else {
        claim.withdraw(database).await?;
        return Ok(None);
    };
    format::check_version(listing.version)?;
    let empty = Loaded::empty(claim, listing);
    if !is_granted {
        return Ok(Some(empty));
    }
    let list = async |prefix: &str| database.list(&empty.listing.key(prefix)).await;
    let cached = async |name: &str| list(&format!("{}{name}", cache::PREFIX)).await;
    let document = async { parse(pool, list(autosave::RECORDS).await?).await };
    let (document, original_packs, feature_packs, tokens, mut map_choice) =
        try_join5(document, list(originals::PREFIX), cached(FEATURE_PACKS), cached(TOKENS), cached(MAP_CHOICE)).await?;
    Ok(Some(Loaded { document, original_packs, feature_packs, tokens, map_choice: map_choice.pop(), ..empty }))
}

async fn parse(pool: Pool, records: Vec<Entry>) -> Result<Document> {
    // A value that is no text is refused by the parser, with its key.
    let records = records.into_iter().map(|entry| (entry.name, entry.value.as_string().unwrap_or_default()));
    pool.express().run(ParseRecords(records.collect()), Attachments::default()).await
}
