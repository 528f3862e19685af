//! How a benchmark's samples are distributed.

use serde::{Deserialize, Serialize};

/// Exact figures for a set of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub count: u64,
    pub sum: u128,
    pub min: u64,
    pub max: u64,
}

impl Tally {
    pub const EMPTY: Self = Self { count: 0, sum: 0, min: u64::MAX, max: 0 };

    pub fn of(value: u64) -> Self {
        Self { count: 1, sum: value.into(), min: value, max: value }
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count as f64
    }
}

/// An HDR histogram's occupied buckets, rising: each one's least value, and its count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram(pub Vec<(u64, u64)>);

impl From<&hdrhistogram::Histogram<u64>> for Histogram {
    fn from(histogram: &hdrhistogram::Histogram<u64>) -> Self {
        let buckets = histogram.iter_recorded().map(|bucket| {
            (histogram.lowest_equivalent(bucket.value_iterated_to()), bucket.count_at_value())
        });
        Self(buckets.collect())
    }
}

impl Histogram {
    /// Exact below 2048, and within 0.1% above.
    pub fn recorder() -> hdrhistogram::Histogram<u64> {
        hdrhistogram::Histogram::new(3).expect("3 is a valid number of digits")
    }

    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |total, &(_, count)| total.saturating_add(count))
    }

    /// Whether the first bucket holds `min` and the last holds `max`.
    pub fn spans(&self, min: u64, max: u64) -> bool {
        let holds = |bucket: Option<&(u64, u64)>, value: u64| {
            bucket.is_some_and(|&(least, _)| least <= value && value - least <= value / 1024)
        };
        holds(self.0.first(), min) && holds(self.0.last(), max)
    }

    pub fn percentile(&self, percent: f64) -> Option<u64> {
        let rank = (percent * self.count() as f64 / 100.0).ceil() as u64;
        let mut seen = 0u64;
        let reached = self.0.iter().find(|&&(_, count)| {
            seen = seen.saturating_add(count);
            seen >= rank
        });
        reached.map(|&(value, _)| value)
    }

    /// At most `most` bins of one whole width, from `low` to `high`: the width and the
    /// counts. Values beyond the two ends fall in the end bins.
    pub fn bins(&self, low: u64, high: u64, most: u64) -> (u64, Vec<u64>) {
        let span = high.saturating_sub(low);
        let width = (span / most).saturating_add(1);
        let mut counts = vec![0u64; (span / width) as usize + 1];
        for &(value, count) in &self.0 {
            let bin = &mut counts[(value.saturating_sub(low).min(span) / width) as usize];
            *bin = bin.saturating_add(count);
        }
        (width, counts)
    }
}
