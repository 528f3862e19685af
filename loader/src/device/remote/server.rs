use std::collections::HashMap;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use super::wire::{self, Answer, Id, Message, NamedLaunch, Reply, Request};
use crate::device::{self, Device, DeviceError, Launch, Mapping, Memory, Module, Step};
use crate::image::{Image, Kernel};

/// How long a kernel whose client has gone gets to end.
const GRACE: Duration = Duration::from_millis(50);
/// Stacks of more bytes a thread, as benchmarks have, take gigabytes and are not kept.
const LARGE_STACK: u32 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Served {
    /// Nothing of the client's is left.
    Clean,
    /// Something is, which only the end of the process will clear away.
    Spent,
}

/// Keeps the device that its first client asks for.
#[derive(Default)]
pub struct Host {
    device: Option<Arc<dyn Device>>,
}

impl Host {
    pub fn device(&self) -> Option<&dyn Device> {
        self.device.as_deref()
    }

    /// Serves one client until it goes. `opened` is called before its first work.
    pub fn serve(&mut self, socket: &UnixStream, opened: impl FnOnce(&dyn Device)) -> Served {
        let greeted = wire::send(socket, &Reply::Ok(Answer::Done), &[], None)
            .and_then(|()| wire::receive(socket));
        let Ok(Message { value: Request::Open { selector, target }, .. }) = greeted else {
            return Served::Clean;
        };
        let device = match self.device.clone().map_or_else(|| device::open(selector, &target), Ok) {
            Ok(device) => self.device.insert(device),
            Err(error) => {
                let _ = wire::send(socket, &Reply::Err(error.into()), &[], None);
                return Served::Spent;
            }
        };
        opened(&**device);

        let mut visit = Visit::default();
        let mut reply = Some((Ok(Answer::Info(device.info().clone())), Vec::new()));
        while reply.is_none_or(|(reply, payload): (Reply, _)| {
            wire::send(socket, &reply, &payload, None).is_ok()
        }) {
            let Ok(message) = wire::receive(socket) else { break };
            reply = match visit.carry_out(&**device, message) {
                Ok(answered) => answered.map(|(answer, payload)| (Ok(answer), payload)),
                Err(error) => {
                    visit.spent |= matches!(error, DeviceError::Fault(_));
                    Some((Err(error.into()), Vec::new()))
                }
            };
        }
        visit.end(&**device)
    }
}

struct Loaded {
    module: Arc<dyn Module>,
    kernels: Vec<Kernel>,
}

struct Running {
    cancel: Arc<AtomicBool>,
    /// Whether the kernel left the device unharmed.
    ended: Receiver<bool>,
}

/// All that one client holds.
#[derive(Default)]
struct Visit {
    last_id: Id,
    modules: HashMap<Id, Loaded>,
    blocks: HashMap<Id, Box<dyn Memory>>,
    running: Option<Running>,
    wants_tidying: bool,
    spent: bool,
}

fn garbled(what: impl std::fmt::Display) -> DeviceError {
    DeviceError::Driver(format!("the keep-warm server could not follow a request: {what}"))
}

impl Visit {
    /// The answer and its payload, for a request that gets one on this socket.
    fn carry_out(
        &mut self,
        device: &dyn Device,
        message: Message<Request>,
    ) -> Result<Option<(Answer, Vec<u8>)>, DeviceError> {
        let Message { value: request, payload, descriptor } = message;
        self.last_id += 1;
        let answer = match request {
            Request::Open { .. } => return Err(garbled("the device is open")),
            Request::Load(resources) => {
                let image = Image::parse(payload).map_err(garbled)?;
                // The driver's own heap lasts as long as the context, and so would what leaks in it.
                self.spent |= image.abi.uses_driver_heap || resources.heap_bytes.is_some();
                self.wants_tidying |= image.largest_stack(resources.stack_bytes) > LARGE_STACK;
                let module = device.load(&image, resources)?.into();
                self.modules.insert(self.last_id, Loaded { module, kernels: image.kernels });
                Answer::Number(self.last_id)
            }
            Request::Symbol { module, name } => {
                Answer::Number(self.module(module)?.module.symbol(&name)?)
            }
            Request::MaxThreads { module, kernel } => {
                let (module, kernel) = self.kernel(module, &kernel)?;
                Answer::Number(module.max_threads(kernel)?.into())
            }
            Request::ActiveBlocks { module, kernel, threads } => {
                let (module, kernel) = self.kernel(module, &kernel)?;
                Answer::Number(module.active_blocks(kernel, threads)?.into())
            }
            Request::LastDispatchTime(module) => {
                let time = self.module(module)?.module.last_dispatch_time();
                Answer::Number(time.unwrap_or_default().as_nanos() as u64)
            }
            Request::Allocate { bytes, for_kernel: false } => self.hold(device.allocate(bytes)?),
            Request::Allocate { bytes, for_kernel: true } => {
                self.hold(device.allocate_for_kernel(bytes)?)
            }
            Request::Share => {
                let file = File::from(descriptor.ok_or_else(|| garbled("no memory came"))?);
                self.hold(device.share_mapping(Mapping::of(&file).map_err(garbled)?)?)
            }
            Request::Write { address } => device.write(address, &payload).map(|()| Answer::Done)?,
            Request::Read { address, bytes } => {
                let mut read = vec![0; bytes];
                return device.read(address, &mut read).map(|()| Some((Answer::Done, read)));
            }
            Request::Run { module, steps } => {
                // Dropping the socket tells the client if this cannot start.
                if let (Ok((module, steps)), Some(ending)) = (self.steps(module, steps), descriptor)
                {
                    self.start(module, steps, ending);
                }
                return Ok(None);
            }
            Request::Cancel => {
                self.running.iter().for_each(|running| running.cancel.store(true, Relaxed));
                return Ok(None);
            }
            Request::Release(id) => {
                self.modules.remove(&id);
                self.blocks.remove(&id);
                return Ok(None);
            }
        };
        Ok(Some((answer, Vec::new())))
    }

    fn module(&self, id: Id) -> Result<&Loaded, DeviceError> {
        self.modules.get(&id).ok_or_else(|| garbled("no such module"))
    }

    fn kernel(&self, module: Id, name: &str) -> Result<(&Arc<dyn Module>, &Kernel), DeviceError> {
        let Loaded { module, kernels } = self.module(module)?;
        Ok((
            module,
            kernels
                .iter()
                .find(|kernel| kernel.name == name)
                .ok_or_else(|| garbled("no such kernel"))?,
        ))
    }

    fn steps(
        &self,
        module: Id,
        steps: Vec<Vec<NamedLaunch>>,
    ) -> Result<(Arc<dyn Module>, Vec<Step>), DeviceError> {
        let launch = |NamedLaunch { kernel, grid, shared_bytes, arguments }| {
            let kernel = self.kernel(module, &kernel)?.1.clone();
            Ok(Launch { kernel, grid, shared_bytes, arguments })
        };
        let steps = steps.into_iter().map(|step| step.into_iter().map(launch).collect());
        Ok((Arc::clone(&self.module(module)?.module), steps.collect::<Result<_, DeviceError>>()?))
    }

    fn hold(&mut self, block: Box<dyn Memory>) -> Answer {
        let address = block.address();
        self.blocks.insert(self.last_id, block);
        Answer::Block { id: self.last_id, address }
    }

    fn start(&mut self, module: Arc<dyn Module>, steps: Vec<Step>, ending: OwnedFd) {
        self.settle();
        let (cancel, (sender, ended)) = (Arc::<AtomicBool>::default(), mpsc::channel());
        self.running = Some(Running { cancel: Arc::clone(&cancel), ended });
        thread::spawn(move || {
            let result = module.run(&steps, &cancel);
            drop(module);
            let _ = sender.send(!matches!(result, Err(DeviceError::Fault(_))));
            let reply: Reply = result.map(|()| Answer::Done).map_err(Into::into);
            wire::send(&ending.into(), &reply, &[], None)
        });
    }

    /// Sees the last kernel off.
    fn settle(&mut self) {
        if let Some(Running { cancel, ended }) = self.running.take() {
            cancel.store(true, Relaxed);
            self.spent |= ended.recv_timeout(GRACE) != Ok(true);
        }
    }

    fn end(mut self, device: &dyn Device) -> Served {
        self.settle();
        if self.spent {
            // Freeing would wait for a kernel that may never end.
            std::mem::forget(self);
            return Served::Spent;
        }
        let wants_tidying = self.wants_tidying;
        drop(self);
        if wants_tidying && device.tidy().is_err() { Served::Spent } else { Served::Clean }
    }
}
