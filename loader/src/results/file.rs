//! The versioned JSON file.

use serde::{Deserialize, Serialize};

use super::Run;

const FORMAT: &str = "gpu-loader-results";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("this is not a gpu-loader results file")]
    Foreign,
    #[error("its format is version {0}, and this gpu-loader reads up to {VERSION}")]
    Newer(u32),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    format: String,
    version: u32,
    pub runs: Vec<Run>,
}

impl Results {
    pub fn new(runs: Vec<Run>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, runs }
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec(self).expect("results hold no maps");
        json.push(b'\n');
        json
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, FormatError> {
        #[derive(Deserialize)]
        struct Heading {
            format: Option<String>,
            version: Option<u32>,
        }

        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        // A newer file should be called that, not blamed for a field that has changed.
        match serde_json::from_str(&text)? {
            Heading { format, .. } if format.as_deref() != Some(FORMAT) => {
                Err(FormatError::Foreign)
            }
            Heading { version: Some(version), .. } if version > VERSION => {
                Err(FormatError::Newer(version))
            }
            _ => Ok(serde_json::from_str(&text)?),
        }
    }
}
