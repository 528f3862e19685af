//! The versioned JSON file.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Deserializer;

use super::Run;

const FORMAT: &str = "gpu-loader-results";
const VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("this is not a gpu-loader results file")]
    Foreign,
    #[error("its format is version {0}, and this gpu-loader reads up to {VERSION}")]
    Newer(u32),
    #[error("row {name} of run {run} is damaged: {contradiction}")]
    Row { run: usize, name: String, contradiction: &'static str },
    #[error("at {}: {}", .0.path(), .0.inner())]
    Field(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Results {
    pub runs: Vec<Run>,
}

impl Results {
    pub fn json_of(runs: &[Run]) -> Vec<u8> {
        #[derive(Serialize)]
        struct File<'a> {
            format: &'a str,
            version: u32,
            runs: &'a [Run],
        }

        let file = File { format: FORMAT, version: VERSION, runs };
        let mut json = serde_json::to_vec(&file).expect("results hold no maps");
        json.push(b'\n');
        json
    }

    /// What reports rely on, and an edit by hand could break.
    fn check(self) -> Result<Self, FormatError> {
        for (run, row) in
            (1..).zip(&self.runs).flat_map(|(at, run)| run.rows.iter().map(move |row| (at, row)))
        {
            let contradiction = match &row.samples {
                _ if row.min > row.max => "its min is above its max",
                _ if row.mean < 0.0 && row.summary.is_none() => "its mean is negative",
                None if row.summary.is_none() => "it has neither samples nor a summary",
                None => continue,
                Some(samples) if row.count == 0 || samples.histogram.count() != row.count => {
                    "its histogram does not add up to its count"
                }
                Some(samples) if !samples.histogram.0.is_sorted() => {
                    "its histogram is out of order"
                }
                Some(samples) if !samples.histogram.spans(row.min, row.max) => {
                    "its histogram does not run from its min to its max"
                }
                Some(samples)
                    if (samples.sum as f64 / row.count as f64 - row.mean).abs()
                        > 1e-6 * row.mean =>
                {
                    "its mean is not its sum over its count"
                }
                Some(samples) if samples.replicates.0.iter().any(|means| means.len() > 32) => {
                    "a replicate has more calls than there can be"
                }
                Some(_) => continue,
            };
            return Err(FormatError::Row { run, name: row.name.clone(), contradiction });
        }
        Ok(self)
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, FormatError> {
        #[derive(Deserialize)]
        struct File<Runs> {
            format: Option<String>,
            version: Option<u32>,
            runs: Runs,
        }

        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if !text.contains(FORMAT) {
            return Err(FormatError::Foreign);
        }
        let recognise = |format: Option<String>, version| match version {
            _ if format.as_deref() != Some(FORMAT) => Err(FormatError::Foreign),
            Some(version) if version > VERSION => Err(FormatError::Newer(version)),
            _ => Ok(()),
        };
        if let Ok(File { format, version, runs }) = serde_json::from_str(&text) {
            return recognise(format, version).and_then(|()| Self { runs }.check());
        }
        // A newer file should be called that, not blamed for a field that has changed.
        let heading: File<Option<IgnoredAny>> = serde_json::from_str(&text)?;
        recognise(heading.format, heading.version)?;
        // The file is one long line, so the fault is looked for again to name its field.
        serde_path_to_error::deserialize::<_, Self>(&mut Deserializer::from_str(&text))?.check()
    }
}
