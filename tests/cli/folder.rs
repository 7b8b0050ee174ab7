//! A temporary folder to run the command in.

use crate::support::*;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;
use textonic::exchange::renders;
use textonic::imaging::mask::{MaskFile, MaskValue};
use textonic::imaging::{Picture, encode_png};

pub struct Folder(pub TempDir);

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn save(&self, path: &str, picture: &Picture) {
        self.write(path, encode_png(picture, None).unwrap());
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    pub fn mask(&self, path: &str) -> Vec<u8> {
        let MaskFile { pixels, values } = MaskFile::decode(&self.read(path)).unwrap();
        pixels
            .map(|slot| if let MaskValue::Id(id) = values[usize::from(slot)].0 { id as u8 } else { panic!("not ids") })
            .data
    }

    pub fn shell(&self, script: &str) -> Command {
        let own = Path::new(env!("CARGO_BIN_EXE_textonic")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.0.path())
            .env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap()));
        shell
    }

    pub fn attempt(&self, script: &str) -> Run {
        let output = self.shell(script).output().unwrap();
        Run {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let run = self.attempt(script);
        assert_eq!(run.status, 0, "{script}\n{}", run.err);
        run.out
    }

    #[track_caller]
    pub fn refuses(&self, script: &str, cause: &str) {
        let run = self.attempt(script);
        assert!(
            run.status != 0 && run.err.contains(cause),
            "{script} should fail with \"{cause}\", but said:\n{}",
            run.err
        );
    }

    /// `materials/` has a subfolder for each class, `scenes/` has images and masks, and `photos/` has new images.
    pub fn with_data() -> Self {
        let folder = Self::new();
        for ((kind, name), seed) in itertools::iproduct!(["blotches", "stripes", "grain"].into_iter().enumerate(), 0..6)
        {
            folder.save(&format!("materials/{name}/{seed}.png"), &texture(kind, seed));
        }
        for seed in 0..4 {
            let (picture, truth) = mosaic(seed);
            folder.save(&format!("scenes/images/{seed}.png"), &picture);
            folder.write(
                &format!("scenes/masks/{seed}.png"),
                renders::id_png(&truth.map(|kind| [2, 3, 6][usize::from(kind)])).unwrap(),
            );
            folder.save(&format!("photos/day{}/{seed}.png", seed % 2), &mosaic(50 + seed).0);
        }
        folder.write("scenes/classes.txt", "2 blotches\n3 stripes\n6 fine grain\n");
        folder
    }
}
