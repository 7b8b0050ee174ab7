//! The default on every task, through `textonic evaluate`.

use crate::data::{WEIGHTS, list_path};
use crate::table::{Table, percent};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use textonic::features::pretrained;

const TASKS: [&str; 16] = [
    "kth-tips",
    "kth-tips-5shot",
    "neu",
    "neu-5shot",
    "outex",
    "magnetic-type",
    "sowerby",
    "corel",
    "stanford",
    "superalloy",
    "superalloy-scribbles",
    "cracks",
    "cracks-scribbles",
    "dubai",
    "dubai-scribbles",
    "magnetic-where",
];

pub fn run(folder: &Path) -> Result<()> {
    let table = Table::new(&["Task", "Accuracy", "Balanced", "Mean IoU"]);
    for task in TASKS {
        let mut command = Command::new(env!("CARGO_BIN_EXE_textonic"));
        command.args(["evaluate", "--json"]).arg(list_path(folder, task, "train"));
        if pretrained::is_installed() {
            command.args(["--features", "pretrained", "--weights", WEIGHTS]);
        }
        let output = command.arg("--test").arg(list_path(folder, task, "test")).output()?;
        ensure!(output.status.success(), "{task}: {}", String::from_utf8_lossy(&output.stderr));
        let figures: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let figure = |name| figures[name].as_f64().map(percent).unwrap_or_default();
        table.row(task, ["accuracy", "balanced_accuracy", "mean_iou"].map(figure));
    }
    Ok(())
}
