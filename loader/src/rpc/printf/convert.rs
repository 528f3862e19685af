//! One value to text.

use std::ffi::c_int;
use std::iter::repeat_n;

use super::parse::Flags;

/// A conversion's options, with any `*` resolved. Both counts fit an `int`.
#[derive(Clone, Copy)]
pub struct Field {
    pub flags: Flags,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Field {
    fn pad(&self, prefix: &[u8], zeros: usize, body: &[u8], out: &mut Vec<u8>) {
        let spaces = self.width.saturating_sub(prefix.len() + zeros + body.len());
        let (before, after) = if self.flags.left { (0, spaces) } else { (spaces, 0) };
        out.extend(repeat_n(b' ', before));
        out.extend_from_slice(prefix);
        out.extend(repeat_n(b'0', zeros));
        out.extend_from_slice(body);
        out.extend(repeat_n(b' ', after));
    }

    pub fn string(&self, text: &[u8], out: &mut Vec<u8>) {
        let length = self.precision.unwrap_or(usize::MAX).min(text.len());
        self.pad(b"", 0, &text[..length], out);
    }

    pub fn integer(&self, letter: u8, bits: u32, raw: u64, out: &mut Vec<u8>) {
        let Flags { left, plus, space, alternate, zeros: zero_padded } = self.flags;
        let spare = 64 - bits;
        let signed = matches!(letter, b'd' | b'i').then_some((raw << spare) as i64 >> spare);
        let magnitude = signed.map_or(raw << spare >> spare, i64::unsigned_abs);

        let mut buffer = [0; 64];
        let digits = match letter {
            b'b' | b'B' => digits::<2>(magnitude, &mut buffer),
            b'o' => digits::<8>(magnitude, &mut buffer),
            b'x' | b'X' => digits::<16>(magnitude, &mut buffer),
            _ => digits::<10>(magnitude, &mut buffer),
        };
        if letter == b'X' {
            digits.make_ascii_uppercase();
        }
        let base_prefix = [b'0', letter];
        let prefix: &[u8] = match (signed, letter) {
            (Some(..0), _) => b"-",
            (Some(_), _) if plus => b"+",
            (Some(_), _) if space => b" ",
            (_, b'x' | b'X' | b'b' | b'B') if alternate && magnitude != 0 => &base_prefix,
            _ => b"",
        };
        let least_digits = match self.precision {
            Some(precision) => precision,
            None if zero_padded && !left => self.width.saturating_sub(prefix.len()).max(1),
            None => 1,
        };
        let zeros = least_digits.saturating_sub(digits.len());
        self.pad(prefix, zeros.max(usize::from(alternate && letter == b'o')), digits, out);
    }

    /// Correct rounding is the host C library's job. It sees only a specifier built here.
    pub fn float(&self, letter: u8, value: f64, out: &mut Vec<u8>) {
        let Flags { left, plus, space, alternate, zeros } = self.flags;
        let flags = [(left, b'-'), (plus, b'+'), (space, b' '), (alternate, b'#'), (zeros, b'0')];
        let flags = flags.into_iter().filter_map(|(on, flag)| on.then_some(flag));
        let mut specifier = [0; 12];
        let bytes = [b'%'].into_iter().chain(flags).chain([b'*', b'.', b'*', letter]);
        specifier.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);

        let (width, precision) = (self.width as c_int, self.precision.map_or(-1, |p| p as c_int));
        let start = out.len();
        let mut room = 48;
        loop {
            out.resize(start + room, 0);
            let (to, specifier) = (out[start..].as_mut_ptr().cast(), specifier.as_ptr().cast());
            // SAFETY: `to` has `room` bytes; the specifier ends in NUL and takes these three.
            let length = unsafe { libc::snprintf(to, room, specifier, width, precision, value) };
            match usize::try_from(length).unwrap_or(0) {
                length if length < room => return out.truncate(start + length),
                length => room = length + 1,
            }
        }
    }
}

/// Zero has none.
fn digits<const BASE: u64>(mut value: u64, buffer: &mut [u8; 64]) -> &mut [u8] {
    let mut start = buffer.len();
    while value != 0 {
        start -= 1;
        buffer[start] = b"0123456789abcdef"[(value % BASE) as usize];
        value /= BASE;
    }
    &mut buffer[start..]
}
