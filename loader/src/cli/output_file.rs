//! Files that results go to: checked before any measuring, and replaced in one step.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::ending::Failure;

/// A pipe is not looked into, since that would take from it.
pub fn is_executable(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && &magic == b"\x7fELF"
}

pub struct OutputFile {
    shown: PathBuf,
    /// With any link followed, so that the link survives.
    path: PathBuf,
    /// A pipe or a device is written to, never replaced.
    special: bool,
}

impl OutputFile {
    pub fn new(shown: &Path) -> Result<Self, Failure> {
        let metadata = fs::metadata(shown).ok();
        let special = metadata.as_ref().is_some_and(|metadata| !metadata.is_file());
        let path =
            fs::canonicalize(shown).ok().filter(|_| !special).unwrap_or_else(|| shown.into());
        let file = Self { shown: shown.into(), path, special };
        if metadata.is_some_and(|metadata| metadata.is_dir())
            || shown.as_os_str().as_encoded_bytes().ends_with(b"/")
        {
            return Err(file.failure("it is a folder"));
        }
        if !special {
            // As when `--json` is left to take the first image for its file.
            if is_executable(shown) {
                return Err(file.failure("it is an executable, which would be lost"));
            }
            file.draft().map_err(|error| file.failure(error.kind()))?;
        }
        Ok(file)
    }

    pub fn is_special(&self) -> bool {
        self.special
    }

    fn failure(&self, why: impl std::fmt::Display) -> Failure {
        Failure::new(format!("cannot write {}: {why}", self.shown.display()))
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let permissions =
            fs::metadata(&self.path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
        tempfile::Builder::new().permissions(permissions).tempfile_in(Path::new(".").join(folder))
    }

    pub fn replace(&self, bytes: &[u8]) -> Result<(), Failure> {
        let write = || {
            if self.special {
                return fs::write(&self.path, bytes);
            }
            let mut draft = self.draft()?;
            draft.write_all(bytes)?;
            draft.persist(&self.path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| self.failure(error))
    }

    /// For output too large to hold. `heading` starts it afresh; `None` goes on from its end.
    pub fn stream(&self, heading: Option<&str>) -> Result<File, Failure> {
        let open = || match heading {
            Some(heading) => File::create(&self.path)
                .and_then(|mut file| file.write_all(heading.as_bytes()).map(|()| file)),
            None => File::options().append(true).open(&self.path),
        };
        open().map_err(|error| self.failure(error))
    }
}
