//! A wave: 64 work-items that share a program counter.

use std::time::Instant;

use crate::code::Code;
use crate::fault::Stop;
use crate::instruction::{Instruction, Operand};
use crate::memory::View;
use crate::registers::{M0, Registers, Row};
use crate::scratch::Scratch;
use crate::{Cause, isa::Family};

/// Flat addresses with these upper halves mean LDS and the lane's stack. They are the ones that
/// Linux gives gfx9, and no host pointer has them.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// Instructions in one turn: enough to make switching cheap, and few enough that a wave which
/// spins without sleeping soon lets the one it waits for run.
const TURN: u64 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Gave up the rest of its turn.
    Sleeping,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub registers: Registers,
    /// Room to lay out the sources that are not plain vector registers.
    pub staging: [[Row; 2]; 3],
    pub scratch: Scratch,
    /// While a block runs, this and `executed` already stand at its end.
    pub pc: u64,
    pub executed: u64,
    pub state: State,
    /// Whether M0 offsets the vector registers that instructions name.
    pub indexing: bool,
    pub compute_unit: u32,
}

/// What a wave shares with others.
pub struct Shared<'a> {
    pub global: View<'a>,
    pub lds: &'a mut [u8],
    /// When the GPU was made.
    pub epoch: Instant,
}

impl Wave {
    pub fn new(registers: Registers, scratch: Scratch, pc: u64, compute_unit: u32) -> Self {
        Self {
            registers,
            staging: [[Row::ZERO; 2]; 3],
            scratch,
            pc,
            executed: 0,
            state: State::Ready,
            indexing: false,
            compute_unit,
        }
    }

    /// After an error, `pc` is the address of the instruction that caused it.
    pub fn take_turn(&mut self, code: &mut Code, shared: &mut Shared) -> Result<(), Box<Stop>> {
        self.state = State::Ready;
        let end_of_turn = self.executed + TURN;
        while self.state == State::Ready && self.executed < end_of_turn {
            let start = self.pc;
            let block = code.block_at(start, &shared.global).map_err(Cause::in_wave)?;
            self.pc = block.end;
            self.executed += block.length;
            let indexing = self.indexing;
            for (offset, instruction) in &block.steps {
                let step = if indexing {
                    self.run_indexed(instruction, shared)
                } else {
                    (instruction.handler)(self, instruction, shared)
                };
                step.inspect_err(|_| self.pc = start + u64::from(*offset))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn run_indexed(
        &mut self,
        instruction: &Instruction,
        shared: &mut Shared,
    ) -> Result<(), Box<Stop>> {
        let mut instruction = instruction.clone();
        if instruction.op.family == Family::Vector {
            let control = self.registers.scalar[usize::from(M0)];
            let declared = self.registers.vector.len();
            // M0's bits for the destination, the flags (none) and the three sources.
            let enabling_bits = [1 << 15, 0, 1 << 12, 1 << 13, 1 << 14];
            for ((operand, of), bit) in instruction.operands_mut().zip(enabling_bits) {
                if let Operand::Vector(first) = operand
                    && control & bit != 0
                {
                    *first += control as u16 & 0xff;
                    if usize::from(*first) + of.registers() > declared {
                        return Err(Cause::UndeclaredRegister(declared).in_wave());
                    }
                }
            }
        }
        (instruction.handler)(self, &instruction, shared)
    }
}
