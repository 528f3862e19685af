//! The difference between two means, and how sure it is.

use crate::device::Unit;
use crate::results::Row;
use crate::results::statistics::Estimate;

/// The standard deviation of a row's ratio between two runs, beyond what their turns show.
/// docs/performance.md has the measured spread, and the rate of false alarms that this gives.
fn run_to_run_spread(unit: Unit) -> f64 {
    match unit {
        Unit::Cycles => 0.001,
        Unit::Instructions => 0.0,
    }
}

/// What is known of one side.
#[derive(Default)]
pub struct Side {
    /// Each run's.
    pub means: Vec<f64>,
    /// Each turn's, over all the runs. Empty for a stock image.
    pub turns: Vec<f64>,
}

impl Side {
    /// Two rows over just the calls that both made, if each has a turn.
    pub fn on_common_inputs(rows: [&Row; 2]) -> Option<[Self; 2]> {
        let [ours, theirs] = rows.map(|row| row.samples.as_ref().map(|samples| &samples.turns));
        let means = ours?.on_common_inputs(theirs?);
        let count = means.iter().map(Vec::len).min().filter(|&count| count > 0)?;
        Some(means.map(|mut turns| {
            turns.truncate(count);
            Self { means: vec![turns.iter().sum::<f64>() / count as f64], turns }
        }))
    }

    pub fn mean(&self) -> f64 {
        self.means.iter().sum::<f64>() / self.means.len() as f64
    }
}

pub struct Contrast {
    pub mean: f64,
    pub reference_mean: f64,
    /// Of `mean - reference_mean`.
    pub difference: Option<Estimate>,
}

impl Contrast {
    pub fn new(subject: &Side, reference: &Side, unit: Unit) -> Self {
        let (mean, reference_mean) = (subject.mean(), reference.mean());
        let ratio = if reference_mean > 0.0 { mean / reference_mean } else { 1.0 };
        // A turn has the same warp slot and inputs on both sides, so what those do cancels.
        let residuals =
            subject.turns.iter().zip(&reference.turns).map(|(ours, theirs)| ours - ratio * theirs);
        let by_turn = Estimate::of(&residuals.collect::<Vec<_>>());
        let by_run = Estimate::of(&subject.means).zip(Estimate::of(&reference.means)).map(
            |(ours, theirs)| {
                ours.plus_noise(ratio * theirs.standard_error, theirs.degrees_of_freedom)
            },
        );
        let wider = [by_turn, by_run]
            .into_iter()
            .flatten()
            .max_by(|a, b| a.standard_error.total_cmp(&b.standard_error));
        let difference = wider.map(|noise| Estimate {
            mean: mean - reference_mean,
            ..noise.plus_noise(run_to_run_spread(unit) * mean, f64::INFINITY)
        });
        Self { mean, reference_mean, difference }
    }

    pub fn ratio(&self) -> Option<f64> {
        (self.reference_mean > 0.0).then(|| self.mean / self.reference_mean)
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        let (ratio, half) = (self.ratio()?, self.difference?.margin() / self.reference_mean);
        Some([(ratio - half).max(0.0), ratio + half])
    }

    /// Samples are whole numbers, so a difference of one never counts.
    fn margin(&self, percent: f64) -> f64 {
        (self.reference_mean * percent / 100.0).max(1.0)
    }

    /// By two one-sided tests, each at 5%.
    pub fn is_within_margin(&self, percent: f64) -> bool {
        self.difference.is_some_and(|d| d.mean.abs() + d.bound(0.95) <= self.margin(percent))
    }

    /// The two-sided p-value of the true difference being no more than the margin.
    pub fn chance_within_margin(&self, percent: f64) -> f64 {
        self.difference.map_or(1.0, |d| d.chance_of_error(d.mean.abs() - self.margin(percent)))
    }
}
