//! What a person can do in a project that finds defects.

use super::classes;
use crate::draw::tiles::Crop;
use crate::project::OpenProject;
use itertools::Itertools;
use textonic::features::FeatureConfig;
use textonic::imaging::Plane;
use textonic::labels::{Label, Layer, Origin};
use textonic::model::Outside;
use textonic::project::{ImageId, Paint, PartRole, names_good_parts};

/// Makes an empty project one that finds defects.
pub fn begin(project: OpenProject) {
    project.document.commit("Find defects", |document| {
        let (_, classes) = document.good_class();
        [classes, document.change_settings(|settings| settings.config = FeatureConfig::default().for_parts())]
    });
}

/// Back to the start, while there are no images.
pub fn give_up(project: OpenProject) {
    project.document.commit("Choose another job", |document| {
        let classes = textonic::project::Record::Classes(Vec::new());
        [classes, document.change_settings(|settings| *settings = Default::default())]
    });
}

pub fn set_role(project: OpenProject, title: &str, images: Vec<ImageId>, role: PartRole) {
    project.document.commit(title, |document| document.set_part_role(images, role));
}

pub fn set_outside(project: OpenProject, title: &str, outside: Outside) {
    project
        .document
        .commit(title, |document| [document.change_settings(|settings| settings.defects.outside = outside)]);
}

/// Marks the middle of each flaw with the kind, so that the name outlasts a change of its outline.
pub fn name_flaws(project: OpenProject, flaws: &[Crop], name: &str) {
    if names_good_parts(name) {
        return project
            .notices
            .refuse("That is no kind of flaw. For a false alarm, open its image and press This is fine.");
    }
    let (class, classes) = match classes::find_or_add(project, name) {
        Ok(found) => found,
        Err(error) => return project.notices.refuse(error.to_string()),
    };
    project.document.commit("Name flaws", |document| {
        let mut records = vec![classes];
        for (image, own) in flaws.iter().into_group_map_by(|flaw| flaw.image) {
            let Some(entry) = document.images.get(&image) else { continue };
            let mut marks = Plane::filled(entry.header.width, entry.header.height, false);
            for Crop { rect, .. } in own {
                marks.row_mut(rect.y + rect.height / 2)[rect.x + rect.width / 2] = true;
            }
            let layer =
                Layer::from_plane(&marks, |is_marked| is_marked.then_some(Label { class, origin: Origin::Cluster }));
            records.extend(document.paint(image, &layer, Paint::Replace));
        }
        records
    });
}
