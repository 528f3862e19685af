//! A benchmark's calls in order, in a space that grows with the logarithm of their number.
//!
//! A call's value is the mean over every thread that made it. Lanes read one counter and
//! blocks take the same inputs, so neither counts as independent.

use serde::{Deserialize, Serialize};

use super::statistics::Estimate;

const SEGMENTS: u64 = 16;

/// Numbers of calls, each with the sum of that many. Apart from the last, only numbers
/// with at most four significant bits are kept, so the first 2^n calls always split evenly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series(Vec<(u64, f64)>);

impl Series {
    pub fn push(&mut self, call_mean: f64) {
        let (calls, sum) = self.0.last().copied().unwrap_or_default();
        if calls > 0 && calls >> calls.trailing_zeros() >= SEGMENTS {
            self.0.pop();
        }
        self.0.push((calls + 1, sum + call_mean));
    }

    pub fn calls(&self) -> u64 {
        self.0.last().map_or(0, |&(calls, _)| calls)
    }

    /// The means of up to 16 equal runs that make up the first `calls`, none shorter than
    /// `least_length`. Both are powers of two.
    pub fn segments(&self, calls: u64, least_length: u64) -> Vec<f64> {
        let length = (calls / SEGMENTS).max(least_length).max(1);
        let ends = self.0.iter().filter(|&&(end, _)| end <= calls && end % length == 0);
        let mut before = 0.0;
        ends.map(|&(_, sum)| (sum - std::mem::replace(&mut before, sum)) / length as f64).collect()
    }

    /// From runs of at least `least_length` calls. A run that was cut short has calls
    /// beyond the last power of two, which are left out.
    pub fn estimate(&self, least_length: u64) -> Option<Estimate> {
        Estimate::of(&self.segments(1 << self.calls().checked_ilog2()?, least_length))
    }
}
