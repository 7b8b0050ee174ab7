//! A person's answers about random samples. Nothing is trained on them, so they can judge every model.

use super::{Document, ImageId, Record};
use crate::labels::ClassId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpotCheck {
    /// How many images the samples were drawn from.
    pub images: usize,
    /// Whether the questions were about whole images, and not patches.
    pub is_of_whole_images: bool,
    pub answers: Vec<CheckedSample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedSample {
    pub image: ImageId,
    /// The middle of the sample in its image's pixels, which outlives a change of the patch size.
    pub at: [f32; 2],
    pub class: ClassId,
}

impl SpotCheck {
    /// With the answers that `change` keeps. Without any, there is no spot check.
    pub(super) fn changed(&self, change: impl Fn(CheckedSample) -> Option<CheckedSample>) -> Record {
        let answers: Vec<CheckedSample> = self.answers.iter().copied().filter_map(change).collect();
        Record::SpotCheck((!answers.is_empty()).then_some(Self { answers, ..*self }))
    }
}

impl Document {
    /// The spot check, if it is about the kind of sample that the project now has.
    pub fn active_spot_check(&self) -> Option<&SpotCheck> {
        self.spot_check.as_ref().filter(|check| check.is_of_whole_images == self.settings.config.unit.is_image())
    }

    /// The spot check that further answers would join. Answers that were drawn from other images do not mix with them.
    pub fn open_spot_check(&self) -> SpotCheck {
        let images = self.included().count();
        let earlier = self.active_spot_check().filter(|check| check.images == images);
        let answers = earlier.map_or_else(Vec::new, |check| check.answers.clone());
        SpotCheck { images, is_of_whole_images: self.settings.config.unit.is_image(), answers }
    }
}
