//! Whether a material that was left out of training is reported as unknown, and the others are not.

use crate::data::{self, Task};
use crate::table::{Table, mean, percent, share};
use anyhow::Result;
use std::path::Path;
use textonic::features::Purpose;

pub fn run(folder: &Path) -> Result<()> {
    let task = Task::of_images(folder, "kth-tips")?;
    let config = data::default_config(&task.train.pictures, true);
    let train = data::extract(&config, &task.train.pictures, Purpose::Both)?;
    let test = data::extract(&config, &task.test.pictures, Purpose::Answering)?;
    let table = Table::new(&["Left out", "Its images called unknown", "Known images called unknown"]);
    let mut rows = Vec::new();
    for class in &task.classes {
        let model = task.model(&config, &train, |id| id != class.id)?;
        let of_train = data::verdicts(&model, &train)?;
        let of_test = data::verdicts(&model, &test)?;
        let tested = || of_test.iter().zip(&task.test.truths);
        // No image of the material was trained on, so those of both lists count.
        let new = of_train.iter().zip(&task.train.truths).chain(tested()).filter(|(_, id)| **id == class.id);
        let known = tested().filter(|(_, id)| **id != class.id);
        let row = [share(new.map(|(verdict, _)| verdict.unknown)), share(known.map(|(verdict, _)| verdict.unknown))];
        table.row(&class.name, row.map(percent));
        rows.push(row);
    }
    table.row("**Mean**", [0, 1].map(|column| percent(mean(rows.iter().map(|row| row[column])))));
    Ok(())
}
