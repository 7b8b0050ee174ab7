//! Keeps an edit from leaving labels of an image or a class that is gone, which no saved project may hold.
//! Work that ends late can bring such an edit about, and so can undoing past an image that was set aside.

use super::{CheckedSample, Document, Edit, ImageId, Record};
use crate::labels::{ClassId, IGNORED, Layer};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

impl Document {
    /// The edit without what it would orphan, and with records that clear what it orphans in the document.
    pub fn mended(&self, mut edit: Edit) -> Edit {
        let mut classes = &self.classes;
        let mut images = HashMap::new();
        for record in &edit.records {
            match record {
                Record::Classes(new) => classes = new,
                Record::Image(id, entry) => {
                    images.insert(*id, entry.is_some());
                }
                _ => {}
            }
        }
        let known: HashSet<ClassId> = classes.iter().map(|class| class.id).chain([IGNORED]).collect();
        let is_losing = self.classes.iter().any(|class| !known.contains(&class.id)) || images.values().any(|is| !is);
        let exists = |id: &ImageId| images.get(id).copied().unwrap_or_else(|| self.images.contains_key(id));
        let mend_layer = |id: &ImageId, layer: &Arc<Layer>| {
            if exists(id) && layer.rects().all(|(_, label)| known.contains(&label.class)) {
                return None;
            }
            let kept = exists(id).then(|| layer.map(|label| known.contains(&label.class).then_some(label)));
            Some(kept.filter(|layer| !layer.is_blank()).map(Arc::new))
        };
        let mend = |record: &Record| match record {
            Record::Labels(id, Some(layer)) => mend_layer(id, layer).map(|layer| Record::Labels(*id, layer)),
            Record::WholeLabel(id, Some(layer)) => mend_layer(id, layer).map(|layer| Record::WholeLabel(*id, layer)),
            Record::SpotCheck(Some(check)) => {
                let is_whole = |answer: &CheckedSample| exists(&answer.image) && known.contains(&answer.class);
                (!check.answers.iter().all(is_whole)).then(|| check.changed(|answer| Some(answer).filter(is_whole)))
            }
            Record::Truth(id, Some(layer)) => mend_layer(id, layer).map(|layer| Record::Truth(*id, layer)),
            Record::Painted(Some(old)) => {
                let mut map = old.clone();
                map.classes.iter_mut().for_each(|class| *class = class.filter(|class| known.contains(class)));
                let is_blank = map.classes.iter().all(Option::is_none);
                (is_blank || map.classes != old.classes).then(|| Record::Painted((!is_blank).then_some(map)))
            }
            _ => None,
        };
        for record in &mut edit.records {
            if let Some(mended) = mend(record) {
                *record = mended;
            }
        }
        if is_losing {
            // These come first, so that the edit's own records for the same things win.
            let mut records: Vec<Record> = self.records().iter().filter_map(mend).collect();
            records.append(&mut edit.records);
            edit.records = records;
        }
        edit
    }
}
