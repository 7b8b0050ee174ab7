//! The readings of the last minutes at a steady rate, and the drift that they show.

use super::Reading;
use std::collections::VecDeque;

/// A drift is judged on this many ticks, which are ten seconds.
const DRIFT_TICKS: usize = 50;
/// It starts when four fifths of them are unknown: that is no longer a passing flaw.
const DRIFT_STARTS_AT: usize = 40;
/// It ends only when they are down to a fifth, so that one drift is reported once.
const DRIFT_ENDS_AT: usize = 10;

/// A sample of the readings, one a tick, whatever the camera's frame rate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    readings: VecDeque<Reading>,
    hits: Vec<u32>,
}

impl Timeline {
    /// The least time between two ticks, in milliseconds.
    pub const TICK: f64 = 200.0;
    /// The ticks that are kept: two minutes.
    pub const CAPACITY: usize = 600;

    /// The oldest first.
    pub fn readings(&self) -> &VecDeque<Reading> {
        &self.readings
    }

    /// On how many ticks the material fell on that node of the model's map, including ticks no longer kept.
    pub fn hits(&self, node: usize) -> u32 {
        self.hits.get(node).copied().unwrap_or(0)
    }

    pub(super) fn push(&mut self, reading: Reading) {
        if self.hits.len() <= reading.node {
            self.hits.resize(reading.node + 1, 0);
        }
        self.hits[reading.node] += 1;
        self.readings.push_back(reading);
        if self.readings.len() > Self::CAPACITY {
            self.readings.pop_front();
        }
    }

    /// Whether the material has stayed unlike anything taught, given the verdict at the previous tick.
    pub(super) fn is_drifting(&self, was_drifting: bool) -> bool {
        let unknown = self.readings.iter().rev().take(DRIFT_TICKS).filter(|reading| reading.is_unknown()).count();
        if was_drifting { unknown > DRIFT_ENDS_AT } else { unknown >= DRIFT_STARTS_AT }
    }
}
