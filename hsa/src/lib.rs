//! What an AMD GPU is given to run a kernel: the dispatch packet, the kernel descriptor that it
//! points to, and the block of kernel arguments. Hardware and the emulator take the same bytes.

mod arguments;
mod descriptor;
mod packet;

pub use arguments::{HiddenArgument, MisplacedArgument, fill_hidden_arguments};
pub use descriptor::KernelDescriptor;
pub use packet::{DispatchPacket, Grid, GridTooLarge};
