//! The words by which data sets hint at what a folder or a file is. Content decides; these only settle doubts.

/// Words that begin so.
const MASK_STEMS: [&str; 9] =
    ["mask", "label", "segment", "annot", "truth", "groundtruth", "scribble", "doodle", "trimap"];
const MASK_WORDS: [&str; 5] = ["gt", "seg", "ann", "ids", "manual"];
/// Pictures that are made of a mask, to be looked at.
const VIEW_STEMS: [&str; 5] = ["overlay", "visuali", "viz", "preview", "probabilit"];
/// Forms of a mask that say less, or something else, than the class of every pixel.
const LESSER_STEMS: [&str; 7] = ["instance", "object", "panoptic", "colo", "scribble", "doodle", "stroke"];
const STROKE_STEMS: [&str; 3] = ["scribble", "doodle", "stroke"];
/// How ilastik ends the names of the strokes that it exports.
pub const ILASTIK_STROKES: &str = "_Labels";
/// What stands beside a split's own word in its name, as in `train_images`.
const FILLERS: [&str; 10] = ["image", "images", "img", "imgs", "set", "data", "dataset", "split", "files", "instances"];

/// The runs of letters in a name, in lower case. A capital after a small letter begins a new one.
pub fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut last = ' ';
    for letter in name.chars() {
        let is_first = !last.is_alphabetic() || (last.is_lowercase() && letter.is_uppercase());
        if letter.is_alphabetic() && is_first {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
        last = letter;
    }
    words
}

fn has_stem(name: &str, stems: &[&str]) -> bool {
    words(name).iter().any(|word| stems.iter().any(|stem| word.starts_with(stem)))
}

pub fn hints_at_masks(name: &str) -> bool {
    has_stem(name, &MASK_STEMS) || words(name).iter().any(|word| MASK_WORDS.contains(&word.as_str()))
}

pub fn hints_at_views(name: &str) -> bool {
    has_stem(name, &VIEW_STEMS)
}

pub fn hints_at_lesser_masks(name: &str) -> bool {
    has_stem(name, &LESSER_STEMS)
}

pub fn hints_at_strokes(path: &str) -> bool {
    has_stem(path, &STROKE_STEMS) || super::names::without_extension(path).ends_with(ILASTIK_STROKES)
}

/// A part of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Split {
    Training,
    Validation,
    Test,
}

impl Split {
    /// By the name of a folder, a list or a cell.
    ///
    /// ```
    /// use textonic::exchange::vocabulary::Split;
    ///
    /// assert_eq!(["val2017", "Train Set", "test pattern"].map(Split::of), [Some(Split::Validation), Some(Split::Training), None]);
    /// ```
    pub fn of(name: &str) -> Option<Self> {
        let all = words(name);
        let mut own = all.iter().filter(|word| !FILLERS.contains(&word.as_str()) && !hints_at_masks(word));
        let word = own.next().filter(|_| own.next().is_none())?;
        match word.as_str() {
            "train" | "training" => Some(Self::Training),
            "val" | "valid" | "validation" | "eval" => Some(Self::Validation),
            "test" | "testing" => Some(Self::Test),
            "tr" if all.len() > 1 => Some(Self::Training),
            "ts" if all.len() > 1 => Some(Self::Test),
            _ => None,
        }
    }

    /// By the deepest folder that names one.
    pub fn of_folders(folders: &[impl AsRef<str>]) -> Option<Self> {
        folders.iter().rev().find_map(|folder| Self::of(folder.as_ref()))
    }

    pub fn is_held_out(self) -> bool {
        self != Self::Training
    }
}
