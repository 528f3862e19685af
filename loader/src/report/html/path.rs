//! SVG path data.

use std::fmt::{self, Display, Write};

/// A coordinate, in tenths. A page is mostly these, and floats take far longer to print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Coordinate(u32);

impl Coordinate {
    pub fn nearest(value: f64) -> Self {
        Self((value * 10.0 + 0.5) as u32)
    }
}

impl Display for Coordinate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0 / 10).fmt(f)?;
        match self.0 % 10 {
            0 => Ok(()),
            tenths => f.write_char('.').and_then(|()| tenths.fmt(f)),
        }
    }
}

pub type Place = (Coordinate, Coordinate);

/// A line through the places, without those inside a level stretch.
pub fn joined(places: &[Place]) -> String {
    let mut path = String::new();
    for level in places.chunk_by(|a, b| a.1 == b.1) {
        let ((x, y), (last_x, _)) = (level[0], level[level.len() - 1]);
        let command = if path.is_empty() { 'M' } else { 'L' };
        let written = match last_x == x {
            true => write!(path, "{command}{x} {y}"),
            false => write!(path, "{command}{x} {y}H{last_x}"),
        };
        written.expect("a string takes every write");
    }
    path
}

/// Strokes of no length, which round caps make into dots.
pub fn dots(places: &[Place]) -> String {
    places.iter().map(|(x, y)| format!("M{x} {y}h0")).collect()
}
