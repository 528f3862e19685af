//! Applies a function of one lane's values to a whole wave. Every vector operation runs through
//! here, so this is where modifiers, EXEC and speed are dealt with.

use super::{Family, Op, Table};
use crate::float::{self, Float, Half};
use crate::instruction::{Instruction, Modifiers, Operand, Part, Rest};
use crate::registers::{LANES, Registers, Row, lanes_of};
use crate::simd::vectorised;
use crate::value::{Outcome, Type, Value, join};
use crate::wave::Wave;

/// With at most this many lanes active, visiting them is quicker than computing all 64.
const FEW_LANES: u32 = 2;

impl Table {
    /// Adds an operation whose function is also given the number of the lane.
    pub fn per_lane<A: Value, B: Value, C: Value, R: Outcome>(
        &mut self,
        code: u32,
        name: &str,
        function: impl Fn(usize, A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> &mut Op {
        let op = self.local(Family::Vector, code, name, move |wave, instruction| {
            execute(wave, instruction, function);
        });
        op.has_flags = R::HAS_FLAG;
        op.operands(R::TYPE, &[A::TYPE, B::TYPE, C::TYPE])
    }

    pub fn unary<A: Value, R: Outcome>(
        &mut self,
        code: u32,
        name: &str,
        function: impl Fn(A) -> R + Copy + Send + Sync + 'static,
    ) -> &mut Op {
        self.per_lane(
            code,
            name,
            #[inline(always)]
            move |_, a, (), ()| function(a),
        )
    }

    pub fn binary<A: Value, B: Value, R: Outcome>(
        &mut self,
        code: u32,
        name: &str,
        function: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
    ) -> &mut Op {
        self.per_lane(
            code,
            name,
            #[inline(always)]
            move |_, a, b, ()| function(a, b),
        )
    }

    pub fn ternary<A: Value, B: Value, C: Value, R: Outcome>(
        &mut self,
        code: u32,
        name: &str,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> &mut Op {
        self.per_lane(
            code,
            name,
            #[inline(always)]
            move |_, a, b, c| function(a, b, c),
        )
    }
}

impl Op {
    pub(super) fn saturating<A: Value, R: Outcome>(
        &mut self,
        function: impl Fn(A, A) -> R + Copy + Send + Sync + 'static,
    ) {
        self.saturating = Some(Box::new(move |wave, instruction, _| {
            execute(wave, instruction, move |_, a, b, ()| function(a, b));
            Ok(())
        }));
    }
}

vectorised! {
    pub fn execute<A: Value, B: Value, C: Value, R: Outcome, F: Fn(usize, A, B, C) -> R>(
        wave: &mut Wave,
        instruction: &Instruction,
        function: F,
    ) {
        let exec = wave.registers.exec();
        let flags = if exec.count_ones() <= FEW_LANES && !instruction.modified {
            active_lanes(&mut wave.registers, instruction, function)
        } else {
            all_lanes(wave, instruction, function)
        };
        if R::HAS_FLAG {
            wave.registers.write_scalar(instruction.flags, Type::Bit, flags & exec);
        }
    }
}

#[inline(always)]
fn active_lanes<A: Value, B: Value, C: Value, R: Outcome>(
    registers: &mut Registers,
    instruction: &Instruction,
    function: impl Fn(usize, A, B, C) -> R,
) -> u64 {
    #[inline(always)]
    fn read<T: Value>(registers: &Registers, source: Operand, lane: usize) -> T {
        T::from_raw(match T::TYPE {
            Type::None => 0,
            Type::Bit => registers.read_scalar(source, Type::Bit) >> lane & 1,
            of => registers.read(source, of, lane),
        })
    }
    let mut flags = 0;
    for lane in lanes_of(registers.exec()) {
        let a = read(registers, instruction.sources[0], lane);
        let b = read(registers, instruction.sources[1], lane);
        let c = read(registers, instruction.sources[2], lane);
        let (value, flag) = function(lane, a, b, c).split();
        registers.write(instruction.destination, R::TYPE, lane, value);
        flags |= u64::from(flag) << lane;
    }
    flags
}

/// Computes inactive lanes too, and drops their results: that loop has no branches.
#[inline(always)]
fn all_lanes<A: Value, B: Value, C: Value, R: Outcome>(
    wave: &mut Wave,
    instruction: &Instruction,
    function: impl Fn(usize, A, B, C) -> R,
) -> u64 {
    let [room_a, room_b, room_c] = &mut wave.staging;
    let a = source_rows(&wave.registers, instruction, 0, A::TYPE, room_a);
    let b = source_rows(&wave.registers, instruction, 1, B::TYPE, room_b);
    let c = source_rows(&wave.registers, instruction, 2, C::TYPE, room_c);
    let (mut low, mut high, mut flags) = (Row::ZERO, Row::ZERO, Row::ZERO);
    for lane in 0..LANES {
        let (value, flag) = function(lane, value(a, lane), value(b, lane), value(c, lane)).split();
        low[lane] = value as u32;
        high[lane] = (value >> 32) as u32;
        flags[lane] = if flag { u32::MAX } else { 0 };
    }

    let exec = wave.registers.exec();
    let destination = wave.registers.rows_mut(instruction.destination);
    if R::TYPE != Type::None && instruction.modified && instruction.placement != Default::default()
    {
        let mut result = [low, high];
        place(instruction, &mut result, &destination[0]);
        [low, high] = result;
    }
    if R::TYPE.registers() >= 1 {
        destination[0].merge(&low, exec);
    }
    if R::TYPE.registers() == 2 {
        destination[1].merge(&high, exec);
    }
    if R::HAS_FLAG { flags.to_mask() } else { 0 }
}

#[inline(always)]
fn value<T: Value>([low, high]: [&Row; 2], lane: usize) -> T {
    T::from_raw(match T::TYPE {
        Type::Bit => low[lane].into(),
        _ => join(low[lane], high[lane]),
    })
}

/// The low and high words of a source in every lane: its own registers, or a copy in `room`.
#[inline(always)]
fn source_rows<'a>(
    registers: &'a Registers,
    instruction: &Instruction,
    index: usize,
    of: Type,
    room: &'a mut [Row; 2],
) -> [&'a Row; 2] {
    let source = instruction.sources[index];
    match (of, source) {
        (Type::None, _) => {}
        (Type::Bit, _) => room[0] = Row::from_mask(registers.read_scalar(source, of)),
        _ if instruction.modified && instruction.modifiers[index] != Modifiers::default() => {
            modify(registers, instruction, index, room);
        }
        (_, Operand::Vector(first)) => {
            let rows = &registers.vector[first.into()..][..of.registers()];
            return [&rows[0], &rows[of.registers() - 1]];
        }
        _ => copy_source(registers, source, of, room),
    }
    [&room[0], &room[1]]
}

#[inline(always)]
fn copy_source(registers: &Registers, source: Operand, of: Type, room: &mut [Row; 2]) {
    for (index, row) in room.iter_mut().enumerate().take(of.registers()) {
        *row = match registers.rows(source).get(index) {
            Some(register) => *register,
            None => Row([(registers.read_scalar(source, of) >> (32 * index)) as u32; LANES]),
        };
    }
}

#[inline(always)]
fn update(row: &mut Row, function: impl Fn(u32) -> u32) {
    for word in row.iter_mut() {
        *word = function(*word);
    }
}

vectorised! {
    fn modify(registers: &Registers, instruction: &Instruction, index: usize, room: &mut [Row; 2]) {
        let (modifiers, mut of) = (instruction.modifiers[index], instruction.source_types[index]);
        copy_source(registers, instruction.sources[index], of, room);
        if modifiers.part != Part::Whole {
            select_part(&mut room[0], modifiers);
        }
        if modifiers.widen {
            update(&mut room[0], |word| (Half(word as u16).widen() as f32).to_bits());
            of = Type::F32;
        }
        if modifiers.crossed != [false; 2] {
            cross(room, of, modifiers.crossed);
        }
        change_signs(room, of, modifiers);
    }
}

#[inline(always)]
fn select_part(row: &mut Row, modifiers: Modifiers) {
    let (start, width) = modifiers.part.bits();
    let (above, rest) = (32 - start - width, 32 - width);
    if modifiers.sign_extend {
        update(row, |word| ((word << above).cast_signed() >> rest).cast_unsigned());
    } else {
        update(row, |word| word << above >> rest);
    }
}

#[inline(always)]
fn cross(pair: &mut [Row; 2], of: Type, [low, high]: [bool; 2]) {
    let from = [usize::from(low), usize::from(!high)];
    if of == Type::PairF32 {
        *pair = [pair[from[0]], pair[from[1]]];
    } else {
        update(&mut pair[0], |word| word >> (16 * from[0]) & 0xffff | word >> (16 * from[1]) << 16);
    }
}

#[inline(always)]
fn change_signs(rows: &mut [Row; 2], of: Type, modifiers: Modifiers) {
    let (sign, high_sign): (u64, u64) = match of {
        Type::F16 | Type::B16 | Type::PairF16 | Type::PairB16 => (1 << 15, 1 << 31),
        Type::F64 => (1 << 63, 0),
        _ => (1 << 31, 1 << 63),
    };
    let cleared = sign * u64::from(modifiers.absolute);
    let flipped =
        (sign * u64::from(modifiers.negate)) | (high_sign * u64::from(modifiers.negate_high));
    for (row, shift) in rows.iter_mut().zip([0, 32]) {
        let (cleared, flipped) = ((cleared >> shift) as u32, (flipped >> shift) as u32);
        if cleared | flipped != 0 {
            update(row, |word| word & !cleared ^ flipped);
        }
    }
}

vectorised! {
    /// `old` is what the destination holds.
    fn place(instruction: &Instruction, result: &mut [Row; 2], old: &Row) {
        let placement = instruction.placement;
        match instruction.op.result {
            _ if !placement.clamp => {}
            Type::F16 => map_values(result, float::clamp::<Half>),
            Type::F32 => map_values(result, float::clamp::<f32>),
            Type::F64 => map_values(result, float::clamp::<f64>),
            Type::PairF16 => map_values(result, |pair: [Half; 2]| pair.map(float::clamp)),
            Type::PairF32 => map_values(result, |pair: [f32; 2]| pair.map(float::clamp)),
            _ => {}
        }
        let (start, width) = placement.part.bits();
        let (rest, written) = (32 - width, u32::MAX >> (32 - width) << start);
        let new = &result[0];
        result[0] = Row::from_fn(|lane| match placement.rest {
            Rest::Zero => new[lane] << start & written,
            Rest::SignExtend => ((new[lane] << rest).cast_signed() >> rest << start).cast_unsigned(),
            Rest::Preserve => new[lane] << start & written | old[lane] & !written,
        });
    }
}

#[inline(always)]
fn map_values<T: Value>([low, high]: &mut [Row; 2], function: impl Fn(T) -> T) {
    for lane in 0..LANES {
        let bits = function(value([low, high], lane)).raw();
        (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
    }
}
