//! Following one image's measurement: the progress bar, and the raw samples.

use std::fs::File;
use std::io;

use gpu_loader::bench::{Batch, Benchmark, Observer};
use gpu_loader::report::{RawSamples, SampleOrigin, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress<'a> {
    /// The benchmark that is running.
    pub current: Option<String>,
    raw_samples: Option<(RawSamples<File>, SampleOrigin<'a>)>,
    /// Drawn only where stderr is a terminal.
    bar: ProgressBar,
    replicates_left: u64,
}

impl<'a> Progress<'a> {
    pub fn new(title: String, raw_samples: Option<(RawSamples<File>, SampleOrigin<'a>)>) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent:>3}% {wide_msg}");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is fixed").progress_chars("=> "))
            .with_prefix(title)
            .with_finish(ProgressFinish::AndClear);
        Self { current: None, raw_samples, bar, replicates_left: 0 }
    }
}

impl Observer for Progress<'_> {
    fn started(&mut self, benchmark: &Benchmark) {
        self.bar.set_message(printable(&benchmark.name));
        self.current = Some(benchmark.name.clone());
    }

    fn sampled(&mut self, batch: &Batch) -> io::Result<()> {
        let Some((file, origin)) = &mut self.raw_samples else { return Ok(()) };
        file.write(origin, batch)
    }

    fn advanced(&mut self, replicates_left: u64) {
        self.current = None;
        self.bar.inc(self.replicates_left.saturating_sub(replicates_left));
        self.bar.set_length(self.bar.position() + replicates_left);
        self.replicates_left = replicates_left;
    }
}
