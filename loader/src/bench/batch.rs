//! The samples that one order brings back.

/// Every thread's result from a run of calls.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Its call index. Each of the others is [`TURNS`](crate::results::TURNS) more than the last.
    pub first_call: u32,
    pub calls: u32,
    pub threads: u32,
    /// Where each block ran.
    pub multiprocessors: Vec<u32>,
    /// By block, then call, then thread.
    pub samples: Vec<u64>,
    /// How long the first block took, with all that is not timed.
    pub elapsed_cycles: u64,
    /// Zero on the emulator, which has no clock rate to report.
    pub elapsed_seconds: f64,
}

impl Batch {
    /// A block's number, a call's number from the batch's first, and each thread's sample.
    pub fn block_calls(&self) -> impl Iterator<Item = (usize, usize, &[u64])> {
        let calls = self.calls as usize;
        let chunks = self.samples.chunks(self.threads as usize).enumerate();
        chunks.map(move |(at, samples)| (at / calls, at % calls, samples))
    }

    pub fn mean(&self) -> f64 {
        self.samples.iter().map(|&sample| sample as f64).sum::<f64>() / self.samples.len() as f64
    }
}
