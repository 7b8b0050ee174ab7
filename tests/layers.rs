//! No folder imports from a layer above its own, and no folders import each other in a circle.
#![cfg(not(target_arch = "wasm32"))]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// From the top down. Those of one layer may use each other, but not in a circle.
type Layers = &'static [&'static [&'static str]];

/// The programs are crates of their own, which the engine cannot import.
const PROGRAMS: [&str; 4] = ["app", "worker", "api", "cli"];

const ENGINE: Layers = &[
    &["jobs"],
    &["exchange"],
    &["project"],
    &["learn", "measure"],
    &["train"],
    &["model"],
    &["classify", "maps"],
    &["features"],
    &["labels", "network"],
    &["imaging", "math"],
    &["error", "text", "work"],
];

const PAGE: Layers = &[
    &["shell"],
    &["label", "compare", "results", "measure", "defects", "live"],
    &["parts"],
    &["workspace"],
    &["import", "exports"],
    &["actions"],
    &["project"],
    &["stages"],
    &["draw", "store"],
    &["widgets"],
    &["platform"],
];

/// For each folder or file at the root of a crate, the others that it names, each with a file that does so.
type Imports = BTreeMap<String, BTreeMap<String, PathBuf>>;

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The first name of a path, or of each path in a group such as `{a::b, c::{d, e}}`.
fn first_names(text: &str) -> Vec<String> {
    let name = |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    if !text.starts_with('{') {
        return vec![name(text)];
    }
    let mut names = Vec::new();
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        if depth == 0 {
            break;
        }
        if at == 0 || depth == 1 && character == ',' {
            names.push(name(&text[at + 1..]));
        }
    }
    names
}

/// What the code of a module that lies `depth` below the crate's root names at that root.
fn names_at_root(source: &str, depth: usize) -> BTreeSet<String> {
    let code: String =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let mut names = BTreeSet::new();
    for way_up in ["crate::".to_owned(), "super::".repeat(depth)] {
        for (at, _) in code.match_indices(&way_up) {
            names.extend(first_names(&code[at + way_up.len()..]));
        }
    }
    names
}

fn imports(root: &str) -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
    let mut named = Imports::new();
    for file in rust_files(&root) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<&str> =
            relative.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        if ["lib", "main"].contains(&modules[0]) || PROGRAMS.contains(&modules[0]) {
            continue;
        }
        let names = names_at_root(&std::fs::read_to_string(&file).unwrap(), modules.len());
        named.entry(modules[0].into()).or_default().extend(names.into_iter().map(|name| (name, file.clone())));
    }
    let folders: BTreeSet<String> = named.keys().cloned().collect();
    for (folder, others) in &mut named {
        others.retain(|other, _| other != folder && folders.contains(other));
    }
    named
}

fn violations(mut imports: Imports, layers: Layers) -> Vec<String> {
    let layer_of = |folder: &str| layers.iter().position(|layer| layer.contains(&folder));
    let mut found = Vec::new();
    for listed in layers.concat().into_iter().filter(|listed| !imports.contains_key(*listed)) {
        found.push(format!("{listed} does not exist"));
    }
    for (folder, others) in &imports {
        if layer_of(folder).is_none() {
            found.push(format!("{folder} is in no layer"));
        }
        for (other, file) in others.iter().filter(|(other, _)| layer_of(other) < layer_of(folder)) {
            found.push(format!("{} imports upward from {other}", file.display()));
        }
    }
    // Taking away whatever imports nothing that is left leaves only circles, and what rests on them.
    while let Some(leaf) =
        imports.iter().find(|(_, others)| others.keys().all(|other| !imports.contains_key(other))).map(|(leaf, _)| leaf)
    {
        imports.remove(&leaf.clone());
    }
    if !imports.is_empty() {
        found.push(format!("there is a circle among {}", itertools::join(imports.keys(), ", ")));
    }
    found
}

#[test]
fn the_engine_keeps_its_layers() {
    assert_eq!(violations(imports("src"), ENGINE), [""; 0]);
}

#[test]
fn the_page_keeps_its_layers() {
    assert_eq!(violations(imports("src/app"), PAGE), [""; 0]);
}

#[test]
fn every_way_to_import_is_seen() {
    let source =
        "use crate::{a::{x, y}, b};\nuse super::super::c;\nuse super::z;\n// crate::w\nfn f() { crate::d::g() }";
    assert_eq!(Vec::from_iter(names_at_root(source, 2)), ["a", "b", "c", "d"]);
}

#[test]
fn an_upward_import_and_a_circle_are_found() {
    let folder = |name: &str, other: &str| (name.into(), [(other.into(), PathBuf::from(name))].into());
    let imports =
        Imports::from([("top".into(), BTreeMap::new()), folder("a", "b"), folder("b", "a"), folder("c", "top")]);
    assert_eq!(
        violations(imports, &[&["top"], &["a", "b", "c"]]),
        ["c imports upward from top", "there is a circle among a, b"]
    );
}
