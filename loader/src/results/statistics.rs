//! Student's t intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
    pub degrees_of_freedom: f64,
}

impl Estimate {
    /// From two or more independent observations.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = (values.len() >= 2).then_some(values.len() as f64)?;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let degrees_of_freedom = count - 1.0;
        let standard_error = (squares / degrees_of_freedom / count).sqrt();
        Some(Self { mean, standard_error, degrees_of_freedom })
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
