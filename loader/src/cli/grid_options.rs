//! The options that shape a grid.

use std::str::FromStr;

use clap::Args;
use gpu_loader::device::Grid;
use gpu_loader::program::{BlocksRule, GridRequest, ThreadsRule};

use super::ending::Failure;
use super::llvm_syntax;

#[derive(Args, Clone, Default)]
pub struct GridOptions {
    /// Threads in each block [default: 1]; max for the most that the kernel allows. For a
    /// benchmark, a list such as 1,32,64 measures each
    #[arg(long = "threads", visible_alias = "threads-x", value_name = "N|max")]
    threads_x: Option<Sweep>,
    /// The same, in the y dimension
    #[arg(long, value_name = "N", value_parser = count)]
    threads_y: Option<u32>,
    /// The same, in the z dimension
    #[arg(long, value_name = "N", value_parser = count)]
    threads_z: Option<u32>,
    /// Blocks in the grid [default: 1]; fill for as many as the device holds at once
    #[arg(long = "blocks", visible_alias = "blocks-x", value_name = "N|fill", value_parser = |text: &str| count_or(text, "fill"))]
    blocks_x: Option<Count>,
    /// The same, in the y dimension
    #[arg(long, value_name = "N", value_parser = count)]
    blocks_y: Option<u32>,
    /// The same, in the z dimension
    #[arg(long, value_name = "N", value_parser = count)]
    blocks_z: Option<u32>,
    /// Choose the block's size, unless it is given, and enough blocks for at least N threads
    #[arg(long, value_name = "N", value_parser = work_items, conflicts_with_all = ["blocks_x", "blocks_y", "blocks_z"])]
    work_items: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Exactly(u32),
    Most,
}

#[derive(Clone)]
struct Sweep(Vec<Count>);

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').map(|item| count_or(item.trim(), "max")).collect::<Result<_, _>>().map(Self)
    }
}

fn count(text: &str) -> Result<u32, String> {
    llvm_syntax::integer(text)?.try_into().map_err(|_| format!("the most is {}", u32::MAX))
}

fn count_or(text: &str, word: &str) -> Result<Count, String> {
    if text == word { Ok(Count::Most) } else { count(text).map(Count::Exactly) }
}

fn work_items(text: &str) -> Result<u64, String> {
    Some(llvm_syntax::integer(text)?).filter(|&items| items > 0).ok_or("the least is 1".into())
}

impl GridOptions {
    pub fn threads(threads: u32) -> Self {
        Self { threads_x: Some(Sweep(vec![Count::Exactly(threads)])), ..Self::default() }
    }

    /// The block's shape and the grid's each come from here if any part of it was given.
    pub fn or(mut self, default: Self) -> Self {
        if self.work_items.is_some() {
            return self;
        }
        if self.threads_x.is_none() && self.threads_y.or(self.threads_z).is_none() {
            (self.threads_x, self.threads_y, self.threads_z) =
                (default.threads_x, default.threads_y, default.threads_z);
        }
        if self.blocks_x.is_none() && self.blocks_y.or(self.blocks_z).is_none() {
            (self.blocks_x, self.blocks_y, self.blocks_z) =
                (default.blocks_x, default.blocks_y, default.blocks_z);
            self.work_items = default.work_items;
        }
        self
    }

    /// One for each step of a sweep.
    pub fn requests(&self) -> Vec<GridRequest> {
        let given = |x: Option<Count>, y: Option<u32>, z: Option<u32>| {
            [if let Some(Count::Exactly(x)) = x { x } else { 1 }, y.unwrap_or(1), z.unwrap_or(1)]
        };
        let request = |threads_x: Option<Count>| GridRequest {
            grid: Grid {
                threads: given(threads_x, self.threads_y, self.threads_z),
                blocks: given(self.blocks_x, self.blocks_y, self.blocks_z),
            },
            threads: match threads_x {
                Some(Count::Most) => ThreadsRule::Largest,
                None if self.work_items.is_some()
                    && self.threads_y.or(self.threads_z).is_none() =>
                {
                    ThreadsRule::Best
                }
                _ => ThreadsRule::AsGiven,
            },
            blocks: match self.work_items {
                Some(items) => BlocksRule::Cover(items),
                None if self.blocks_x == Some(Count::Most) => BlocksRule::Fill,
                None => BlocksRule::AsGiven,
            },
        };
        match &self.threads_x {
            Some(Sweep(counts)) => counts.iter().copied().map(Some).map(request).collect(),
            None => vec![request(None)],
        }
    }

    pub fn only_request(&self) -> Result<GridRequest, Failure> {
        match self.requests()[..] {
            [request] => Ok(request),
            _ => Err(Failure::new(
                "--threads takes a list only for a benchmark that is being measured",
            )),
        }
    }
}
