//! Finding the ports that need the host, and resuming their exchanges.

use std::fmt;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::buffer::{Buffer, Layout};
use super::host::{Heap, Host, Surroundings};
use super::port::Port;
use super::{Opcode, RpcError, Stop, calls};
use crate::device::SharedMemory;

type Exchange = Pin<Box<dyn Future<Output = Result<(), Stop>> + Send>>;

struct Shared {
    buffer: Buffer,
    host: Host,
}

/// Each on a cache line of its own, for the threads that sweep side by side.
#[repr(align(64))]
#[derive(Default)]
struct PortState(Mutex<Option<Exchange>>);

/// Any number of threads may sweep one server.
pub struct Server {
    shared: Arc<Shared>,
    ports: Vec<PortState>,
    stopped: AtomicBool,
    reason: Mutex<Option<Stop>>,
    steps: AtomicU64,
}

/// An exchange that has begun and not ended.
#[derive(Debug, PartialEq, Eq)]
pub struct OpenCall {
    pub port: usize,
    pub opcode: Option<Opcode>,
    /// If not, the host has yet to answer, as when a read waits for input.
    pub waits_for_device: bool,
}

impl fmt::Display for OpenCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.opcode.map_or("unknown".into(), |opcode| format!("{opcode:?}"));
        let side = if self.waits_for_device { "device" } else { "host" };
        write!(f, "the {name} call on port {} was waiting for the {side}", self.port)
    }
}

impl Server {
    /// `memory` holds at least `layout.bytes()`.
    pub fn new(
        memory: Box<dyn SharedMemory>,
        layout: Layout,
        surroundings: Surroundings,
        heap: Heap,
    ) -> Self {
        let shared =
            Shared { buffer: Buffer::new(memory, layout), host: Host::new(surroundings, heap) };
        Self {
            shared: Arc::new(shared),
            ports: (0..layout.ports).map(|_| PortState::default()).collect(),
            stopped: AtomicBool::new(false),
            reason: Mutex::new(None),
            steps: AtomicU64::new(0),
        }
    }

    pub fn ports(&self) -> usize {
        self.ports.len()
    }

    /// Visits every port once, and returns how many packets it handed back.
    pub fn sweep(&self) -> usize {
        let (server, client) = self.shared.buffer.mailboxes();
        let mut served = 0;
        for (port, (server, client)) in server.iter().zip(client).enumerate() {
            if server.load(Relaxed) != client.load(Relaxed) {
                served += usize::from(self.step(port));
            }
        }
        if served > 0 {
            self.steps.fetch_add(served as u64, Relaxed);
        }
        served
    }

    /// A count that rises whenever any thread's sweep gets something done.
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    fn step(&self, port: usize) -> bool {
        let buffer = &self.shared.buffer;
        let Ok(mut exchange) = self.ports[port].0.try_lock() else { return false };
        if self.is_stopped() || !buffer.server_owns(port) {
            return false;
        }
        let mailbox = &buffer.mailboxes().0[port];
        let before = mailbox.load(Relaxed);
        let future = exchange.get_or_insert_with(|| Box::pin(serve(self.shared.clone(), port)));
        let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        else {
            return mailbox.load(Relaxed) != before;
        };
        *exchange = None;
        self.note(result);
        true
    }

    /// Keeps the first reason to stop, except that lost output outranks a status.
    fn note(&self, result: Result<(), Stop>) {
        let Err(stop) = result else { return };
        let mut reason = self.reason.lock().unwrap();
        let outranks = |kept: &Stop| {
            matches!(kept, Stop::Exit(_)) && matches!(stop, Stop::OutputClosed | Stop::Failed(_))
        };
        if reason.as_ref().is_none_or(outranks) {
            *reason = Some(stop);
        }
        self.stopped.store(true, Relaxed);
    }

    /// Once this is true, no more calls are served.
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn take_stop(&self) -> Option<Stop> {
        self.reason.lock().unwrap().take()
    }

    /// Adds the loader's own text to the program's stdout, in order.
    pub fn print(&self, text: &str) {
        self.note(self.shared.host.print(text));
    }

    /// Writes out what the program has sent to stdout and stderr.
    pub fn flush_console(&self) {
        self.note(self.shared.host.flush_console());
    }

    /// Ends service, writes out every stream and closes the files. Returns the calls
    /// that were cut short.
    pub fn finish(&self) -> Vec<OpenCall> {
        self.stopped.store(true, Relaxed);
        let Shared { buffer, host } = &*self.shared;
        let cut_short = self.ports.iter().enumerate().filter_map(|(port, state)| {
            drop(state.0.lock().unwrap().take()?);
            let opcode = Opcode::decode(buffer.header(port).1, &buffer.layout.abi);
            Some(OpenCall { port, opcode, waits_for_device: !buffer.server_owns(port) })
        });
        let cut_short = cut_short.collect();
        self.note(host.finish());
        cut_short
    }
}

async fn serve(shared: Arc<Shared>, index: usize) -> Result<(), Stop> {
    let Shared { buffer, host } = &*shared;
    let (mask, word) = buffer.header(index);
    let opcode = Opcode::decode(word, &buffer.layout.abi)
        .ok_or(RpcError::UnknownOpcode { opcode: word, port: index })?;
    if mask == 0 {
        return Err(RpcError::NoLanes { port: index }.into());
    }
    let mut port = Port::open(buffer, index, mask);
    calls::serve(opcode, &mut port, host).await?;
    port.close();
    Ok(())
}
