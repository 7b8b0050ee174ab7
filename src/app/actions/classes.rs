//! Adding, naming and removing classes.

use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::classify::MAX_CLASSES;
use textonic::labels::{
    Class, ClassId, IGNORED, IGNORED_NAME, MAX_MASK_CLASSES, find_class, find_or_add_class, plain_name,
};
use textonic::project::Record;
use textonic::{Result, ensure};

/// The word with the least number, from `first` on, that no class has.
pub fn numbered_name(word: &str, first: usize, classes: &[Class]) -> String {
    let mut names = (first..).map(|number| format!("{word} {number}"));
    names.find(|name| classes.iter().all(|class| class.name != *name)).expect("there are more numbers than classes")
}

/// The class of that name, and the record that adds it if it is new.
pub fn find_or_add(project: OpenProject, name: &str) -> Result<(ClassId, Record)> {
    let mut classes = project.document.classes.get();
    let name = if name.trim().is_empty() { numbered_name("Class", classes.len() + 1, &classes) } else { name.into() };
    let id = find_or_add_class(&mut classes, &name);
    ensure!(id != IGNORED, "\"{IGNORED_NAME}\" marks what is left out, and cannot be a class. Choose another name.");
    let max = if project.document.is_whole() { MAX_CLASSES } else { MAX_MASK_CLASSES };
    ensure!(classes.len() <= max, "There can be at most {max} classes.");
    Ok((id, Record::Classes(classes)))
}

pub fn rename(project: OpenProject, id: ClassId, name: &str) -> Result<()> {
    ensure!(!name.is_empty(), "a class needs a name");
    ensure!(find_class(&[], name).is_none(), "\"{IGNORED_NAME}\" marks what is left out; choose another name");
    let is_namesake = |other: &Class| other.id != id && plain_name(&other.name) == plain_name(name);
    ensure!(
        !project.document.classes.read().iter().any(is_namesake),
        "another class has this name; merge the two below"
    );
    project.document.commit("Rename a class", |document| [document.change_class(id, |class| class.name = name.into())]);
    Ok(())
}

pub fn recolour(project: OpenProject, id: ClassId, colour: [u8; 3]) {
    project.document.commit("Recolour a class", |document| [document.change_class(id, |class| class.colour = colour)]);
}

/// Its labels go to `heir`, or with none are erased.
pub fn remove(project: OpenProject, id: ClassId, heir: Option<ClassId>) {
    let title = if heir.is_some() { "Merge classes" } else { "Delete a class" };
    project.document.commit(title, |document| document.remove_class(id, heir));
}

pub fn set_sensitivity(project: OpenProject, id: ClassId, sensitivity: i8) {
    let change = |class: &mut Class| class.sensitivity = sensitivity;
    project.document.commit("Change a class's sensitivity", |document| [document.change_class(id, change)]);
}
