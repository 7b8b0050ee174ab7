//! Finds the project's images by the names that tables and masks give them.

use crate::platform::words::counted;
use std::collections::HashSet;
use textonic::exchange::names::Finder;
use textonic::project::{Document, ImageId};
use textonic::{Result, ensure};

/// Every name by which the images are known. The document keeps only the first of an image that came twice.
pub struct ImageNames(Vec<(String, ImageId)>);

impl ImageNames {
    pub fn of(document: &Document) -> Self {
        Self(document.images.iter().map(|(&id, entry)| (entry.title(id), id)).collect())
    }

    pub fn add(&mut self, name: String, id: ImageId) {
        self.0.push((name, id));
    }

    /// A function that gives the image of a name, or all the pages of a file whose page is not named.
    pub fn finder(&self) -> impl Fn(&str) -> Result<Vec<ImageId>> {
        let finder = Finder::new(self.0.iter().map(|(name, _)| name.as_str()));
        move |path| {
            let found: HashSet<ImageId> = finder.find(path).into_iter().map(|index| self.0[index].1).collect();
            let files: HashSet<_> = found.iter().map(|id| id.file).collect();
            ensure!(!files.is_empty(), "no image in the project has this name");
            ensure!(files.len() == 1, "{} have this name; give its folder too", counted(files.len(), "image"));
            Ok(found.into_iter().collect())
        }
    }
}
