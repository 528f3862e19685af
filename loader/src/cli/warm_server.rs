//! `gpu-loader warm`: the keep-warm servers, and being one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand};
use gpu_loader::device::remote::{Host, Served};
use gpu_loader::report::printable;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, kill_process};

use super::ending::{Ending, Failure};
use super::session::Session;
use super::{arguments, warm};

/// Shows or stops the background processes of --keep-warm.
#[derive(Parser)]
#[command(name = "gpu-loader warm", version)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List them, which is also the default
    Status,
    /// End them all, and any runs that they are serving
    Stop,
    #[command(hide = true)]
    Serve {
        #[arg(long, env = "GPU_LOADER_IDLE_SECONDS", default_value = "20", value_parser = arguments::seconds)]
        idle: Duration,
    },
}

pub fn run(session: &mut Session, arguments: Arguments) -> Result<Ending, Failure> {
    let text = match arguments.action.unwrap_or(Action::Status) {
        Action::Status => each_server(|_| Ok("running")),
        Action::Stop => each_server(|server| server.stop().map(|()| "stopped")),
        Action::Serve { idle } => serve(session, idle).map(|()| String::new()),
    };
    session.print(&text.map_err(Failure::new)?).map(|()| Ending::SUCCESS)
}

/// A server says what it is in `PID.server`, which it keeps locked for as long as it lives.
struct Server {
    pid: Pid,
    record: PathBuf,
}

impl Server {
    fn stop(&self) -> io::Result<()> {
        // It may have just left by itself.
        let Ok(record) = File::open(&self.record) else { return Ok(()) };
        let _ = kill_process(self.pid, Signal::TERM);
        record.lock_shared()?;
        let _ = fs::remove_file(&self.record);
        Ok(())
    }
}

fn each_server(act: impl Fn(&Server) -> io::Result<&'static str>) -> io::Result<String> {
    let mut text = String::new();
    for entry in fs::read_dir(warm::private_folder()?)? {
        let record = entry?.path();
        let pid = record
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".server")?.parse().ok());
        let (Some(pid), Ok(file)) = (pid.and_then(Pid::from_raw), File::open(&record)) else {
            continue;
        };
        if file.try_lock_shared().is_ok() {
            let _ = fs::remove_file(record);
            continue;
        }
        let description = printable(&io::read_to_string(file)?);
        text += &format!("process {pid} {}: {description}\n", act(&Server { pid, record })?);
    }
    Ok(if text.is_empty() { "no device is being kept warm\n".into() } else { text })
}

fn serve(session: &Session, idle: Duration) -> io::Result<()> {
    close_inherited_descriptors()?;
    let listener = UnixListener::from(OwnedFd::from(session.streams.stdin.try_clone()?));
    let address = listener.local_addr()?;
    let folder = warm::private_folder()?;
    // Locked before it has its name, so that it is never taken for a dead server's.
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.as_file().lock()?;
    let record_path = folder.join(format!("{}.server", std::process::id()));
    let mut record = draft.persist(&record_path)?;

    // Ending the process is quicker than closing the device.
    let host = Box::leak(Box::<Host>::default());
    let idle = idle.try_into().ok();
    while rustix::io::retry_on_intr(|| {
        poll(&mut [PollFd::new(&listener, PollFlags::IN)], idle.as_ref())
    })? > 0
    {
        let (socket, _) = listener.accept()?;
        let is_first = host.device().is_none();
        let describe = |device: &dyn gpu_loader::device::Device| {
            let (info, version) = (device.info(), env!("CARGO_PKG_VERSION"));
            let _ = is_first.then(|| {
                write!(record, "gpu-loader {version} on {} ({})", info.name, info.architecture)
            });
        };
        if warm::is_own_user(&socket) && host.serve(&socket, describe) == Served::Spent {
            break;
        }
    }
    // Clients that are queued see the socket close, and start another server.
    address.as_pathname().into_iter().chain([&*record_path]).try_for_each(fs::remove_file)
}

/// A build system waits until every holder of its pipes has let go.
fn close_inherited_descriptors() -> io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<Vec<_>>>()?;
    for descriptor in
        names.iter().filter_map(|name| name.to_str()?.parse().ok()).filter(|&number| number > 2)
    {
        // SAFETY: all that this process has opened is close-on-exec, so nothing here owns the rest.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
    Ok(())
}
