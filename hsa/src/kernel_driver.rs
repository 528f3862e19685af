//! Why the runtime has no GPU to offer. It gives one status for every failure to start, and
//! leaves out a GPU that it does not know without a word, so this looks where it looks.

use std::fs::{self, File};
use std::io::ErrorKind;

use crate::Error;

const NODES: &str = "/sys/devices/virtual/kfd/kfd/topology/nodes";

/// A GPU as the kernel driver lists it.
pub struct Node {
    pub processor: String,
    render_device: String,
}

impl Node {
    /// In a container, the GPUs that were not passed in are listed too.
    pub fn is_reachable(&self) -> bool {
        open(&self.render_device).is_none()
    }
}

pub fn gpus() -> Vec<Node> {
    let read = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let property = |name: &str| -> Option<u32> {
            properties.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
        };
        // In decimal, two digits a part; a CPU has 0.
        let version = property("gfx_target_version ").filter(|&version| version != 0)?;
        let (major, minor, stepping) = (version / 10000, version / 100 % 100, version % 100);
        Some(Node {
            processor: format!("gfx{major}{minor:x}{stepping:x}"),
            render_device: format!("/dev/dri/renderD{}", property("drm_render_minor ")?),
        })
    };
    fs::read_dir(NODES).into_iter().flatten().flatten().filter_map(read).collect()
}

/// What keeps this process from the driver, if anything does.
pub fn obstacle() -> Option<Error> {
    const KFD: &str = "/dev/kfd";
    if open(KFD) == Some(ErrorKind::NotFound) {
        return Some(Error::NoKernelDriver);
    }
    let mut devices =
        [KFD.into()].into_iter().chain(gpus().into_iter().map(|gpu| gpu.render_device));
    devices.find(|path| open(path) == Some(ErrorKind::PermissionDenied)).map(Error::Forbidden)
}

/// Why a device cannot be opened.
fn open(path: &str) -> Option<ErrorKind> {
    File::options().read(true).write(true).open(path).err().map(|error| error.kind())
}
