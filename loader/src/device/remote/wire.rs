//! What goes over the socket. Both ends are always the same build of the loader.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::device::{DeviceError, DeviceInfo, Grid, Resources, Selector};
use crate::image::Target;

/// A module or a block of memory, as the server numbers them.
pub type Id = u64;

/// The server has read the same image, so a kernel goes by its name.
#[derive(Serialize, Deserialize)]
pub struct NamedLaunch {
    pub kernel: String,
    pub grid: Grid,
    pub shared_bytes: u32,
    pub arguments: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Open {
        selector: Selector,
        target: Target,
    },
    /// With the image.
    Load(Resources),
    Symbol {
        module: Id,
        name: String,
    },
    MaxThreads {
        module: Id,
        kernel: String,
    },
    ActiveBlocks {
        module: Id,
        kernel: String,
        threads: u32,
    },
    /// With a socket that gets the reply, so that others can go on meanwhile.
    Run {
        module: Id,
        steps: Vec<Vec<NamedLaunch>>,
    },
    /// Answered in nanoseconds, with 0 for none.
    LastDispatchTime(Id),
    Allocate {
        bytes: usize,
        for_kernel: bool,
    },
    /// With the memory's file.
    Share,
    /// With the bytes.
    Write {
        address: u64,
    },
    Read {
        address: u64,
        bytes: usize,
    },
    /// These two get no reply.
    Cancel,
    Release(Id),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// Also what the server says when it is a client's turn.
    Done,
    Info(DeviceInfo),
    Number(u64),
    Block {
        id: Id,
        address: u64,
    },
}

/// The kinds of error that callers tell apart once a device is open.
#[derive(Serialize, Deserialize)]
pub enum Refusal {
    OutOfMemory(String),
    Fault(String),
    Diagnosed(String, bool),
    Other(String),
}

pub type Reply = Result<Answer, Refusal>;

impl From<DeviceError> for Refusal {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::OutOfMemory(text) => Self::OutOfMemory(text),
            DeviceError::Fault(text) => Self::Fault(text),
            DeviceError::Diagnosed { description, stack_overflow } => {
                Self::Diagnosed(description, stack_overflow)
            }
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<Refusal> for DeviceError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::OutOfMemory(text) => Self::OutOfMemory(text),
            Refusal::Fault(text) => Self::Fault(text),
            Refusal::Diagnosed(description, stack_overflow) => {
                Self::Diagnosed { description, stack_overflow }
            }
            Refusal::Other(text) => Self::Driver(text),
        }
    }
}

pub struct Message<T> {
    pub value: T,
    pub payload: Vec<u8>,
    pub descriptor: Option<OwnedFd>,
}

/// A message is the lengths of its value and its payload, then those two.
pub fn send(
    mut socket: &UnixStream,
    value: &impl Serialize,
    payload: &[u8],
    descriptor: Option<BorrowedFd>,
) -> io::Result<()> {
    let value = rmp_serde::to_vec(value).map_err(io::Error::other)?;
    let head = [&value.len().to_le_bytes()[..], &payload.len().to_le_bytes(), &value].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    let sent = rustix::io::retry_on_intr(|| {
        sendmsg(socket, &[IoSlice::new(&head)], &mut control, SendFlags::NOSIGNAL)
    })?;
    socket.write_all(&head[sent..])?;
    socket.write_all(payload)
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<Message<T>> {
    let mut lengths = [[0; size_of::<usize>()]; 2];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let first = rustix::io::retry_on_intr(|| {
        recvmsg(
            socket,
            &mut [IoSliceMut::new(lengths.as_flattened_mut())],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    socket.read_exact(&mut lengths.as_flattened_mut()[first.bytes..])?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let [value, payload] = lengths.map(|length| {
        let (length, mut bytes) = (usize::from_le_bytes(length), Vec::new());
        bytes.try_reserve_exact(length)?;
        let whole = socket.take(length as u64).read_to_end(&mut bytes)? == length;
        whole.then_some(bytes).ok_or(io::Error::from(ErrorKind::UnexpectedEof))
    });
    Ok(Message {
        value: rmp_serde::from_slice(&value?).map_err(io::Error::other)?,
        payload: payload?,
        descriptor,
    })
}
