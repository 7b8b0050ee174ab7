//! The model file: `TEXTONIC`, a version, a checksum, and the model in postcard's encoding.

use crate::labels::MAX_MASK_CLASSES;
use crate::model::Model;
use crate::{Context, Result, ensure, error};
use xxhash_rust::xxh3::xxh3_64;

pub const EXTENSION: &str = "textonic";
const MAGIC: &[u8; 8] = b"TEXTONIC";
/// The encoding follows the order of fields, so any change to a type inside [`Model`] needs a new version.
const VERSION: u32 = 1;

impl Model {
    pub fn is_file(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(self).expect("a model holds nothing that postcard cannot");
        [MAGIC, &VERSION.to_le_bytes()[..], &xxh3_64(&body).to_le_bytes(), &body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ensure!(
            !crate::exchange::bundle::is_zip(bytes),
            "this is a zip or a project, not a model; export or train a model from it"
        );
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| error!("not a Textonic model"))?;
        let damaged = || error!("the model file is damaged or cut short");
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        ensure!(
            version <= VERSION,
            "the model is from a newer Textonic (format {version}, and this one reads up to {VERSION}); update Textonic"
        );
        let (_, body) =
            rest.split_first_chunk().filter(|(sum, body)| **sum == xxh3_64(body).to_le_bytes()).ok_or_else(damaged)?;
        let model: Self = postcard::from_bytes(body).about(damaged())?;
        model.config.check()?;
        if model.is_consistent() { Ok(model) } else { Err(damaged()) }
    }

    fn is_consistent(&self) -> bool {
        let classes = self.classes.len();
        classes > 0
            && classes == self.classifier.classes
            && (self.config.unit.is_image()
                || self.classes.iter().all(|class| usize::from(class.id) < MAX_MASK_CLASSES)
                    && classes <= MAX_MASK_CLASSES)
            && self.transform.output_dims(self.config.expanded_dims()).is_some_and(|dims| self.classifier.takes(dims))
            && self.context.as_ref().is_none_or(|context| context.fits(&self.config, classes))
            && self.watch.as_ref().is_none_or(|watch| watch.fits(&self.config, classes))
    }
}
