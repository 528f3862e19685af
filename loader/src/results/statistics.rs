//! Student's t intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A running mean and sum of squared deviations, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    pub mean: f64,
    pub squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64, times: u64) {
        self.count += times;
        let pull = (value - self.mean) * times as f64;
        self.mean += pull / self.count as f64;
        self.squares += (pull * (value - self.mean)).max(0.0);
    }

    pub fn estimate(&self) -> Option<Estimate> {
        let degrees_of_freedom = (self.count >= 2).then(|| (self.count - 1) as f64)?;
        let standard_error = (self.squares / degrees_of_freedom / self.count as f64).sqrt();
        Some(Estimate { mean: self.mean, standard_error, degrees_of_freedom })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
    pub degrees_of_freedom: f64,
}

impl Estimate {
    /// From two or more independent observations.
    pub fn of(values: &[f64]) -> Option<Self> {
        let mut moments = Moments::default();
        values.iter().for_each(|&value| moments.add(value, 1));
        moments.estimate()
    }

    /// Of one observation.
    pub fn standard_deviation(&self) -> f64 {
        self.standard_error * (self.degrees_of_freedom + 1.0).sqrt()
    }

    /// Half the 95% interval.
    pub fn margin(&self) -> f64 {
        self.distribution().inverse_cdf(0.975) * self.standard_error
    }

    fn distribution(&self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.degrees_of_freedom).expect("there are degrees of freedom")
    }
}
