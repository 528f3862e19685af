//! `--keep-warm`: finding or starting the server that holds a device open.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpu_loader::device::{Device, Selector, remote};
use gpu_loader::image::Target;
use rustix::process::geteuid;

use super::restart;

/// After this long behind others, a client opens the device itself. The one ahead may be
/// waiting for it, as in a pipeline.
const PATIENCE: Duration = Duration::from_secs(1);
/// Variables that start with these can change what a driver does.
const DRIVER_VARIABLES: [&str; 7] =
    ["CUDA_", "HSA_", "ROCR_", "ROCM_", "HIP_", "LD_", "GPU_LOADER_IDLE"];

/// Where sockets and locks live. Nobody else can enter it.
pub fn private_folder() -> io::Result<PathBuf> {
    let user = geteuid().as_raw();
    let parent = std::env::var_os("XDG_RUNTIME_DIR")
        .map(PathBuf::from)
        .filter(|parent| parent.is_absolute());
    let folder = parent.unwrap_or("/tmp".into()).join(format!("gpu-loader-{user}"));
    let named =
        |why: &dyn std::fmt::Display| io::Error::other(format!("{}: {why}", folder.display()));
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .map_err(|error| named(&error))?;
    let found = fs::symlink_metadata(&folder)?;
    match found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 {
        true => Ok(folder),
        false => Err(named(&"it must be a folder that only this user can enter")),
    }
}

pub fn is_own_user(socket: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == geteuid())
}

/// `None` if the device has to be opened in this process, which also gives any reason why it
/// cannot be opened at all.
pub fn device(selector: Selector, target: &Target) -> io::Result<Option<Arc<dyn Device>>> {
    let path = socket_path(selector, target)?;
    let started = Instant::now();
    while let Some(patience) =
        PATIENCE.checked_sub(started.elapsed()).filter(|left| !left.is_zero())
    {
        let socket = UnixStream::connect(&path).or_else(|_| start_server(&path))?;
        if !is_own_user(&socket) {
            return Err(io::Error::other(format!("{} belongs to another user", path.display())));
        }
        match remote::connect(socket, patience, selector, target) {
            Ok(device) => return Ok(Some(device)),
            Err(error) if error.kind() == ErrorKind::Unsupported => break,
            // The wait is up, or the server left before this client's turn.
            Err(_) => {}
        }
    }
    Ok(None)
}

/// Each build of the loader, choice of device and set-up of the driver has its own.
fn socket_path(selector: Selector, target: &Target) -> io::Result<PathBuf> {
    let program = fs::metadata("/proc/self/exe")?;
    let for_driver = |name: &std::ffi::OsStr| {
        DRIVER_VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let variables: std::collections::BTreeSet<_> =
        std::env::vars_os().filter(|(name, _)| for_driver(name)).collect();
    let mut hasher = DefaultHasher::new();
    (program.dev(), program.ino(), program.modified()?, selector, &target.architecture, variables)
        .hash(&mut hasher);
    Ok(private_folder()?.join(format!("{:016x}.socket", hasher.finish())))
}

/// The socket is bound here and becomes the server's stdin, so clients can queue at once.
fn start_server(path: &Path) -> io::Result<UnixStream> {
    let folder = File::open(private_folder()?)?;
    folder.lock()?;
    if let Ok(socket) = UnixStream::connect(path) {
        return Ok(socket);
    }
    // Left by a server that was killed, if it is there at all.
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    let socket = UnixStream::connect(path)?;
    let mut server = Command::new(std::env::current_exe()?);
    server
        .arg0("gpu-loader")
        .args(["warm", "serve"])
        .env_remove(restart::VARIABLE)
        .current_dir("/");
    // In a group of its own, Ctrl-C does not reach it.
    server
        .stdin(OwnedFd::from(listener))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    server.spawn().map(|_| socket)
}
