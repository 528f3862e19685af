//! Reading saved results: a file, or a folder of them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gpu_loader::bench::Plan;
use gpu_loader::results::{Results, Run};

use super::ending::Failure;

/// libc's whole suite takes under 1 MiB.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// The runs, with only the benchmarks that `plan` selects.
pub fn read(path: &Path, plan: &Plan) -> Result<Vec<Run>, Failure> {
    let files = if path.is_dir() { files_in(path)? } else { vec![path.into()] };
    let mut runs = Vec::new();
    for file in files {
        let bytes = read_bytes(&file).map_err(|error| Failure::about(&file, error))?;
        runs.extend(Results::from_json(&bytes).map_err(|error| Failure::about(&file, error))?.runs);
    }
    for run in &mut runs {
        run.rows.retain(|row| plan.selects(&row.suite, &row.name));
        run.invalid.retain(|invalid| plan.selects(&invalid.suite, &invalid.name));
    }
    Ok(runs)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.map_err(|error| Failure::about(folder, error))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    if files.is_empty() {
        return Err(Failure::about(folder, "the folder has no .json files"));
    }
    Ok(files)
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe's size shows only by reading it.
    if file.metadata()?.len() > MAX_FILE_BYTES
        || file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
    {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("the file is larger than the limit of {limit} MiB")));
    }
    Ok(bytes)
}
