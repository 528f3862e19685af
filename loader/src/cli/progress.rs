//! Following one image's measurement: the progress bar, the raw samples and the rows so far.

use std::fs::File;
use std::io;

use gpu_loader::bench::{Batch, Benchmark, Observer};
use gpu_loader::device::Unit;
use gpu_loader::report::{RawSamples, printable};
use gpu_loader::results::Row;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress<'a> {
    pub selected: Vec<Benchmark>,
    pub current: Option<String>,
    pub rows: Vec<Row>,
    raw_samples: Option<&'a mut RawSamples<File>>,
    image: String,
    lanes: u32,
    unit: Unit,
    /// Drawn only where stderr is a terminal.
    bar: ProgressBar,
}

impl<'a> Progress<'a> {
    pub fn new(
        image: String,
        (position, images): (usize, usize),
        (lanes, unit): (u32, Unit),
        raw_samples: Option<&'a mut RawSamples<File>>,
    ) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {wide_msg}");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is fixed").progress_chars("=> "))
            .with_prefix(format!("image {} of {images}", position + 1))
            .with_finish(ProgressFinish::AndClear);
        Self {
            selected: Vec::new(),
            current: None,
            rows: Vec::new(),
            raw_samples,
            image,
            lanes,
            unit,
            bar,
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Progress<'_> {
    fn selected(&mut self, benchmarks: &[Benchmark]) {
        self.selected = benchmarks.into();
        self.bar.set_length(benchmarks.len() as u64);
    }

    fn started(&mut self, benchmark: &Benchmark) {
        self.bar.set_message(printable(&benchmark.name));
        self.current = Some(benchmark.name.clone());
    }

    fn sampled(&mut self, benchmark: &Benchmark, batch: &Batch) -> io::Result<()> {
        let Some(file) = &mut self.raw_samples else { return Ok(()) };
        file.write(&self.image, self.lanes, self.unit, benchmark, batch)
    }

    fn finished(&mut self, row: Row) {
        self.rows.push(row);
        self.current = None;
        self.bar.inc(1);
    }
}
