//! The model file: `TEXTONIC`, a version, a checksum, and a body in that version's format.
//!
//! [`format`] has the types of the present version. [`convert`] goes between them and a [`Model`], and [`version1`]
//! makes them of an older file.

mod convert;
mod format;
mod version1;

use super::Model;
use crate::Error;
use format::SavedModel;
use xxhash_rust::xxh3::xxh3_64;

pub const EXTENSION: &str = "textonic";
const MAGIC: &[u8; 8] = b"TEXTONIC";
/// A project file is the likeliest thing to be given in place of a model.
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelFileError {
    #[error("this is a zip or a project, not a model; export or train a model from it")]
    Zip,
    #[error("not a Textonic model")]
    NotAModel,
    #[error("the model is from a newer Textonic (format {0}, and this one reads up to {VERSION}); update Textonic")]
    Newer(u32),
    #[error("the model file is damaged or cut short")]
    Damaged,
    /// The checksum holds, so a newer or another program wrote it as it is.
    #[error("the model cannot be used: {0}")]
    Unusable(#[from] Error),
}

impl From<ModelFileError> for Error {
    fn from(error: ModelFileError) -> Self {
        Self(error.to_string())
    }
}

impl Model {
    pub fn is_file(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = convert::save(self).encode();
        [MAGIC, &VERSION.to_le_bytes()[..], &xxh3_64(&body).to_le_bytes(), &body].concat()
    }

    /// Reads a file of any version so far.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelFileError> {
        if bytes.starts_with(ZIP_MAGIC) {
            return Err(ModelFileError::Zip);
        }
        let rest = bytes.strip_prefix(MAGIC).ok_or(ModelFileError::NotAModel)?;
        let (version, rest) = rest.split_first_chunk().ok_or(ModelFileError::Damaged)?;
        let decode = match u32::from_le_bytes(*version) {
            0 => return Err(ModelFileError::Damaged),
            1 => version1::decode,
            VERSION => SavedModel::decode,
            newer => return Err(ModelFileError::Newer(newer)),
        };
        let (checksum, body) = rest.split_first_chunk().ok_or(ModelFileError::Damaged)?;
        if u64::from_le_bytes(*checksum) != xxh3_64(body) {
            return Err(ModelFileError::Damaged);
        }
        Ok(convert::restore(decode(body)?)?)
    }
}
