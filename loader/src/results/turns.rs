//! A benchmark's mean in each of the four turns that its launches take.
//!
//! The turn is the unit of observation. Lanes read one counter, blocks take the same
//! inputs, and the calls of a launch share a warp slot and the state of the caches, so
//! none of those counts as independent. Turn t makes calls t, t + 4, t + 8 and so on,
//! which gives any two benchmarks the same inputs in the same turn.

use serde::{Deserialize, Serialize};

use super::statistics::Estimate;

pub const TURNS: usize = 4;

/// For each turn, the mean of its first call, its first 2, its first 4, and so on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turns(pub Vec<Vec<f64>>);

impl Turns {
    /// How many times every turn's calls have doubled.
    fn doublings(&self) -> Option<usize> {
        self.0.iter().map(Vec::len).min()?.checked_sub(1)
    }

    fn means_at(&self, doublings: Option<usize>) -> Vec<f64> {
        doublings.map_or(Vec::new(), |at| self.0.iter().map(|means| means[at]).collect())
    }

    pub fn means(&self) -> Vec<f64> {
        self.means_at(self.doublings())
    }

    /// Each side's means over the calls that both made.
    pub fn on_common_inputs(&self, other: &Self) -> [Vec<f64>; 2] {
        let common = self.doublings().min(other.doublings());
        [self, other].map(|turns| turns.means_at(common))
    }

    pub fn estimate(&self) -> Option<Estimate> {
        Estimate::of(&self.means())
    }
}
