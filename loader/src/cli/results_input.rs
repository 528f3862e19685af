//! Reading saved results: a file, or a folder of them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use gpu_loader::results::{Results, Run};

use super::ending::Failure;

/// libc's whole suite takes under 1 MiB.
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Vec<Run>, Failure> {
    if !path.is_dir() {
        return read_file(path);
    }
    let entries =
        fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.map_err(|error| Failure::about(path, error))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    if files.is_empty() {
        return Err(Failure::about(path, "the folder has no .json files"));
    }
    Ok(files
        .iter()
        .map(|file| read_file(file))
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn read_file(path: &Path) -> Result<Vec<Run>, Failure> {
    let mut bytes = Vec::new();
    let mut read = || {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES
            || file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
        {
            return Err(io::Error::other("the file is larger than the limit of 1024 MiB"));
        }
        Ok(())
    };
    read().map_err(|error| Failure::about(path, error))?;
    Results::from_json(&bytes)
        .map(|results| results.runs)
        .map_err(|error| Failure::about(path, error))
}
