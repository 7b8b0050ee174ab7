//! Masks that have been read, and wait for the person to match their values to classes.

use textonic::Result;
use textonic::exchange::legend::Legend;
use textonic::exchange::mask_classes::{self, PendingMask, Values};
use textonic::project::ImageId;

#[derive(Clone)]
pub struct MaskFile {
    pub name: String,
    pub image: ImageId,
    pub mask: PendingMask,
}

#[derive(Clone, Default)]
pub struct PendingMasks {
    pub files: Vec<MaskFile>,
    pub legend: Legend,
    /// The values that occur in any of them.
    pub values: Values,
}

impl PendingMasks {
    pub fn extend(&mut self, files: Vec<MaskFile>, legend: Legend) -> Result<()> {
        self.files.extend(files);
        self.legend.extend(legend);
        let named = self.files.iter_mut().map(|file| (file.name.as_str(), &mut file.mask));
        self.values = mask_classes::settle_values(named.collect(), &self.legend)?;
        Ok(())
    }
}
