//! What one layer has in place of another, which is all that an undo step needs to keep.

use super::layer::align;
use super::{Label, Layer};

/// Pixels side by side that stay as they are (`None`), or that get one label or none.
type ChangedRun = (u32, Option<Option<Label>>);

/// Its size follows the pixels that differ, whatever else the layers hold.
#[derive(Debug)]
pub struct Difference {
    /// Equal rows, as in a layer. Rows that stay as they are have no runs.
    strips: Box<[(u32, Box<[ChangedRun]>)]>,
}

impl Difference {
    /// What turns `from` into `to`, a layer of the same size.
    pub fn between(from: &Layer, to: &Layer) -> Self {
        let mut strips: Vec<(u32, Box<[ChangedRun]>)> = Vec::new();
        for (rows, old, new) in align(&from.rows_of_runs(), &to.rows_of_runs()) {
            let mut runs: Vec<ChangedRun> = Vec::new();
            if old != new {
                for (len, old, new) in align(old, new) {
                    let change = (old != new).then_some(new);
                    match runs.last_mut() {
                        Some(last) if last.1 == change => last.0 += len,
                        _ => runs.push((len, change)),
                    }
                }
            }
            match strips.last_mut() {
                Some(last) if *last.1 == runs => last.0 += rows,
                _ => strips.push((rows, runs.into())),
            }
        }
        Self { strips: strips.into() }
    }

    pub fn applied_to(&self, from: &Layer) -> Layer {
        let strips: Vec<_> = self.strips.iter().map(|(rows, runs)| (*rows, &**runs)).collect();
        let mut layer = Layer::default();
        for (rows, old, changes) in align(&from.rows_of_runs(), &strips) {
            if changes.is_empty() {
                layer.push(rows, old.iter().copied());
            } else {
                layer.push(rows, align(old, changes).map(|(len, old, change)| (len, change.unwrap_or(old))));
            }
        }
        layer
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.strips) + self.strips.iter().map(|(_, runs)| size_of_val(&**runs)).sum::<usize>()
    }
}
