use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::wire::{self, Answer, Id, Message, NamedLaunch, Reply, Request};
use crate::device::{
    Device, DeviceError, DeviceInfo, Launch, Mapping, Memory, Module, Resources, Selector,
    SharedMemory, Step,
};
use crate::image::{Image, Kernel, Target};

const CANCEL_CHECK_PERIOD: Duration = Duration::from_millis(20);

/// Waits up to `patience` for this client's turn, and has the server open the device.
/// Nothing has run if this fails, so the caller is free to try another way.
pub fn connect(
    socket: UnixStream,
    patience: Duration,
    selector: Selector,
    target: &Target,
) -> io::Result<Arc<dyn Device>> {
    socket.set_read_timeout(Some(patience))?;
    wire::receive::<Reply>(&socket)?;
    socket.set_read_timeout(None)?;
    wire::send(&socket, &Request::Open { selector, target: target.clone() }, &[], None)?;
    let Ok(Answer::Info(info)) = wire::receive::<Reply>(&socket)?.value else {
        return Err(ErrorKind::Unsupported.into());
    };
    Ok(Arc::new(Remote { line: Arc::new(Line(Mutex::new(socket))), info, target: target.clone() }))
}

struct Line(Mutex<UnixStream>);

impl Line {
    fn tell(
        &self,
        request: &Request,
        payload: &[u8],
        descriptor: Option<BorrowedFd>,
    ) -> Result<(), DeviceError> {
        wire::send(&self.0.lock().unwrap(), request, payload, descriptor)
            .map_err(|_| DeviceError::Disconnected)
    }

    fn ask(
        &self,
        request: &Request,
        payload: &[u8],
        descriptor: Option<BorrowedFd>,
    ) -> Result<(Answer, Vec<u8>), DeviceError> {
        let socket = self.0.lock().unwrap();
        let reply = wire::send(&socket, request, payload, descriptor)
            .and_then(|()| wire::receive::<Reply>(&socket));
        let Message { value, payload, .. } = reply.map_err(|_| DeviceError::Disconnected)?;
        Ok((value?, payload))
    }

    fn number(&self, request: &Request, payload: &[u8]) -> Result<u64, DeviceError> {
        let (Answer::Number(number), _) = self.ask(request, payload, None)? else {
            return Err(DeviceError::Disconnected);
        };
        Ok(number)
    }
}

/// Something of the server's, released on drop.
struct Held {
    line: Arc<Line>,
    id: Id,
}

impl Drop for Held {
    fn drop(&mut self) {
        // A server that has gone holds nothing.
        let _ = self.line.tell(&Request::Release(self.id), &[], None);
    }
}

struct Remote {
    line: Arc<Line>,
    info: DeviceInfo,
    target: Target,
}

impl Remote {
    fn block<T>(
        &self,
        request: Request,
        descriptor: Option<BorrowedFd>,
        local: T,
    ) -> Result<Box<Block<T>>, DeviceError> {
        let (Answer::Block { id, address }, _) = self.line.ask(&request, &[], descriptor)? else {
            return Err(DeviceError::Disconnected);
        };
        Ok(Box::new(Block { _held: Held { line: self.line.clone(), id }, address, local }))
    }
}

impl Device for Remote {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn accepts(&self, target: &Target) -> bool {
        *target == self.target
    }

    fn load(&self, image: &Image, resources: Resources) -> Result<Box<dyn Module>, DeviceError> {
        let id = self.line.number(&Request::Load(resources), image.bytes())?;
        Ok(Box::new(Held { line: self.line.clone(), id }))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        Ok(self.block(Request::Allocate { bytes, for_kernel: false }, None, ())?)
    }

    fn allocate_for_kernel(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        Ok(self.block(Request::Allocate { bytes, for_kernel: true }, None, ())?)
    }

    fn share(&self, bytes: usize) -> Result<Box<dyn SharedMemory>, DeviceError> {
        let (mapping, file) = Mapping::create(bytes)
            .map_err(|error| DeviceError::Driver(format!("cannot share memory: {error}")))?;
        Ok(self.block(Request::Share, Some(file.as_fd()), mapping)?)
    }

    fn share_mapping(&self, _: Mapping) -> Result<Box<dyn Memory>, DeviceError> {
        Err(DeviceError::Driver("a device that is kept warm cannot be lent on".into()))
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError> {
        self.line.ask(&Request::Write { address }, bytes, None).map(drop)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), DeviceError> {
        let (_, read) = self.line.ask(&Request::Read { address, bytes: bytes.len() }, &[], None)?;
        bytes.copy_from_slice(&read);
        Ok(())
    }
}

impl Module for Held {
    fn symbol(&self, name: &str) -> Result<u64, DeviceError> {
        self.line.number(&Request::Symbol { module: self.id, name: name.into() }, &[])
    }

    fn max_threads(&self, kernel: &Kernel) -> Result<u32, DeviceError> {
        Ok(self
            .line
            .number(&Request::MaxThreads { module: self.id, kernel: kernel.name.clone() }, &[])?
            as u32)
    }

    fn active_blocks(&self, kernel: &Kernel, threads: u32) -> Result<u32, DeviceError> {
        let request =
            Request::ActiveBlocks { module: self.id, kernel: kernel.name.clone(), threads };
        Ok(self.line.number(&request, &[])? as u32)
    }

    fn last_dispatch_time(&self) -> Option<Duration> {
        let nanos = self.line.number(&Request::LastDispatchTime(self.id), &[]).ok()?;
        (nanos != 0).then(|| Duration::from_nanos(nanos))
    }

    fn run(&self, steps: &[Step], cancel: &AtomicBool) -> Result<(), DeviceError> {
        let named = |Launch { kernel, grid, shared_bytes, arguments }: &Launch| NamedLaunch {
            kernel: kernel.name.clone(),
            grid: *grid,
            shared_bytes: *shared_bytes,
            arguments: arguments.clone(),
        };
        let steps = steps.iter().map(|step| step.iter().map(named).collect()).collect();
        let request = Request::Run { module: self.id, steps };
        let pair = UnixStream::pair()
            .and_then(|pair| pair.0.set_read_timeout(Some(CANCEL_CHECK_PERIOD)).map(|()| pair));
        let (ending, theirs) = pair.map_err(|error| DeviceError::Driver(error.to_string()))?;
        self.line.tell(&request, &[], Some(theirs.as_fd()))?;
        drop(theirs);
        loop {
            match wire::receive::<Reply>(&ending) {
                Ok(reply) => return Ok(reply.value.map(drop)?),
                Err(error) if error.kind() != ErrorKind::WouldBlock => {
                    return Err(DeviceError::Disconnected);
                }
                Err(_) if cancel.load(Relaxed) => self.line.tell(&Request::Cancel, &[], None)?,
                Err(_) => {}
            }
        }
    }
}

struct Block<T> {
    _held: Held,
    address: u64,
    local: T,
}

impl<T: Send + Sync> Memory for Block<T> {
    fn address(&self) -> u64 {
        self.address
    }
}

impl SharedMemory for Block<Mapping> {
    fn words(&self) -> &[AtomicU64] {
        self.local.words()
    }
}
