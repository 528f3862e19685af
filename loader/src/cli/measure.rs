//! `gpu-loader bench`, and the first form when its image is to be measured.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpu_loader::bench::{self, Echo, Kind, Plan, TableReader};
use gpu_loader::device::{Device, Grid};
use gpu_loader::image::Image;
use gpu_loader::program::{self, Options, Outcome};
use gpu_loader::report::{self, Details, RawSamples, SampleOrigin, printable};
use gpu_loader::results::{Results, Row, Run, Stopping};
use gpu_loader::rpc::Surroundings;
use signal_hook::consts::SIGABRT;

use super::arguments::{BenchArguments, GridOptions, LaunchOptions, MeasureOptions, RunArguments};
use super::ending::{Ending, Failure};
use super::output_file::OutputFile;
use super::progress::Progress;
use super::restart::{self, Standing};
use super::session::Session;
use super::signals::Backstop;

/// What nearly all of libc's benchmarks ask for: a full wave on any GPU.
const STOCK_GRID: Grid = Grid::linear(1, 64);
/// How much a kill can cost the JSON file.
const SAVE_PERIOD: Duration = Duration::from_secs(2);

pub fn one(
    session: &mut Session,
    image: Image,
    arguments: RunArguments,
) -> Result<Ending, Failure> {
    let RunArguments { program, launch, measure, .. } = arguments;
    // An image that came down a pipe cannot be read again.
    if Kind::of(&image) == Some(Kind::Harness)
        && program[0] != "-"
        && Path::new(&program[0]).is_file()
    {
        restart::fix_addresses(session);
    }
    let mut job = Job::new(session, launch, measure, Standing::default(), None)?;
    job.image(&image, program)?;
    job.save()?;
    Ok(job.standing.ending.unwrap_or(Ending::SUCCESS))
}

pub fn bench(session: &mut Session, arguments: BenchArguments) -> Result<Ending, Failure> {
    let BenchArguments { images, launch, measure } = arguments;
    restart::fix_addresses(session);
    let standing = Standing::take_over()?;
    let mut job = Job::new(session, launch, measure, standing, Some(images.len()))?;
    let mut saved = Instant::now();
    while let Some(path) = images.get(job.standing.next_image) {
        let measured =
            job.session.read_image(path).and_then(|image| job.image(&image, vec![path.into()]));
        let device_lost = measured.unwrap_or_else(|failure| {
            job.fail(failure);
            false
        });
        job.standing.next_image += 1;
        if job.is_called_off() || job.standing.next_image == images.len() {
            break;
        }
        if job.json.as_ref().is_some_and(|file| !file.is_special())
            && (device_lost || saved.elapsed() > SAVE_PERIOD)
        {
            job.save()?;
            saved = Instant::now();
        }
        if device_lost {
            return Err(job.standing.hand_over(job.session));
        }
    }
    job.save()?;
    match (job.standing.ending, &job.plan.filter) {
        (None, Some(filter)) if job.standing.selected == 0 => Err(Failure::new(format!(
            "--filter {filter} matches no benchmark; --list shows their names"
        ))),
        (ending, _) => Ok(ending.unwrap_or(Ending::SUCCESS)),
    }
}

struct Job<'a> {
    session: &'a mut Session,
    launch: LaunchOptions,
    asked: MeasureOptions,
    plan: Plan,
    standing: Standing,
    /// How many `bench` was given. `None` in the first form, where a stock image must
    /// behave as under upstream's loader.
    images: Option<usize>,
    json: Option<OutputFile>,
    raw_samples: Option<OutputFile>,
}

impl<'a> Job<'a> {
    fn new(
        session: &'a mut Session,
        launch: LaunchOptions,
        asked: MeasureOptions,
        standing: Standing,
        images: Option<usize>,
    ) -> Result<Self, Failure> {
        let stopping = Stopping {
            precision_percent: asked.precision,
            budget_seconds: asked.budget.as_secs_f64(),
            min_samples: asked.min_samples,
        };
        let plan =
            Plan { filter: asked.filter.clone(), stopping: (!asked.list).then_some(stopping) };
        let wanted = |path: &Option<PathBuf>| {
            path.as_deref()
                .filter(|path| *path != "-" && !asked.list)
                .map(OutputFile::new)
                .transpose()
        };
        let json = wanted(&asked.json)?;
        if asked.raw_samples.as_deref().is_some_and(|path| path == "-") {
            return Err(Failure::new("--raw-samples needs a file, since the tables go to stdout"));
        }
        let raw_samples = wanted(&asked.raw_samples)?;
        Ok(Self { session, launch, asked, plan, standing, images, json, raw_samples })
    }

    fn json_takes_stdout(&self) -> bool {
        self.asked.json.as_deref().is_some_and(|path| path == "-") && !self.asked.list
    }

    fn fail(&mut self, failure: Failure) {
        let ending = failure.report(&mut &self.session.streams.stderr);
        if self.standing.ending.is_none() || calls_off(ending) {
            self.standing.ending = Some(ending);
        }
    }

    fn is_called_off(&self) -> bool {
        self.standing.ending.is_some_and(calls_off)
    }

    /// With nothing measured, an older file is left alone.
    fn save(&self) -> Result<(), Failure> {
        if self.standing.runs.is_empty() {
            return Ok(());
        }
        let json = || Results::new(self.standing.runs.clone()).to_json();
        match &self.json {
            Some(file) => file.replace(&json()),
            None if self.json_takes_stdout() => {
                (&self.session.streams.stdout).write_all(&json()).map_err(Failure::of_stdout)
            }
            None => Ok(()),
        }
    }

    fn grid(&self, path: &Path, image: &Image, kind: Kind) -> Result<Grid, Failure> {
        let default = match &image.loader_args {
            Some(text) => GridOptions::of_loader_args(text)?.or(Grid::ONE_THREAD),
            None if self.images.is_some() => STOCK_GRID,
            None => Grid::ONE_THREAD,
        };
        let grid = self.launch.grid.or(default);
        let refusal = match kind {
            Kind::Stock if grid.block_count() > 1 => {
                "upstream's harness gives wrong figures on more than one block"
            }
            Kind::Stock if self.raw_samples.is_some() => "upstream's harness keeps no raw samples",
            _ => return Ok(grid),
        };
        Err(Failure::about(path, format!("{refusal}; build the image with GpuLoader.cmake")))
    }

    /// The image's own file in the results folder.
    fn own_file(&self, path: &Path) -> Result<Option<OutputFile>, Failure> {
        let Some(folder) = self.asked.results_dir.as_ref().filter(|_| !self.asked.list) else {
            return Ok(None);
        };
        std::fs::create_dir_all(folder).map_err(|error| Failure::about(folder, error))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        OutputFile::new(&folder.join(format!("{}.json", name.trim_end_matches(".__build__"))))
            .map(Some)
    }

    /// Measures one image and shows its table. Returns whether the device was lost.
    fn image(&mut self, image: &Image, arguments: Vec<OsString>) -> Result<bool, Failure> {
        let path = &PathBuf::from(&arguments[0]);
        let kind = Kind::of(image)
            .ok_or_else(|| Failure::about(path, "this program is not a benchmark"))?;
        let (grid, own_file) = (self.grid(path, image, kind)?, self.own_file(path)?);
        let (device, options) = self.session.prepare(&self.launch, image, arguments, grid)?;
        let mut surroundings = self.session.surroundings()?;
        if self.json_takes_stdout() {
            surroundings.streams.stdout =
                surroundings.streams.stderr.try_clone().map_err(Failure::new)?;
        }

        let mut run = Run::begin(path, image, device.info(), self.plan.settings(kind, grid));
        let backstop = options.timeout.map(|timeout| Backstop::arm(path, timeout));
        let Measured { rows, names, current, outcome } = match kind {
            Kind::Harness => self.sample(&device, image, &options, surroundings)?,
            Kind::Stock => self.read_table(&device, image, &options, surroundings)?,
        };
        drop(backstop);
        let failure =
            Failure::of_measuring(path, image.target.vendor, &outcome, current.as_deref());
        run.settings.stack_bytes = outcome.stack_bytes;
        run.settings.fixed_addresses = restart::addresses_are_fixed();
        run.error = failure.as_ref().map(|failure| failure.message.clone());
        run.rows = rows;

        let text = if self.asked.list {
            names.iter().map(|name| printable(name) + "\n").collect()
        } else if self.json_takes_stdout() || kind == Kind::Stock && self.echo() == Echo::Everything
        {
            String::new()
        } else {
            report::table(
                &run,
                Details { histogram: self.asked.histogram, per_thread: self.asked.per_thread },
            )
        };
        let kept = own_file
            .map_or(Ok(()), |file| file.replace(&Results::new(vec![run.clone()]).to_json()));
        let printed = self.session.print(&text);
        self.standing.selected += names.len();
        self.standing.runs.push(run);
        for failure in [failure, kept.err(), printed.err()].into_iter().flatten() {
            self.fail(failure);
        }
        Ok(outcome.device_lost)
    }

    fn sample(
        &self,
        device: &Arc<dyn Device>,
        image: &Image,
        options: &Options,
        surroundings: Surroundings,
    ) -> Result<Measured, Failure> {
        // Opened only now, so that an older file survives a run that measures nothing.
        let heading = self.standing.runs.is_empty().then_some(RawSamples::<File>::TITLES);
        let raw_samples = self.raw_samples.as_ref().map(|file| file.stream(heading)).transpose()?;
        let title =
            format!("image {} of {}", self.standing.next_image + 1, self.images.unwrap_or(1));
        let path = options.arguments[0].to_string_lossy();
        let origin =
            SampleOrigin { image: &path, lanes: image.target.lanes, unit: device.info().unit };
        let mut progress =
            Progress::new(title, raw_samples.map(|file| (RawSamples::new(file), origin)));
        let (rows, outcome) =
            bench::measure(device, image, options, surroundings, &self.plan, &mut progress);
        Ok(Measured { rows, names: progress.selected, current: progress.current, outcome })
    }

    /// In the first form a stock image prints just what it does under upstream's loader.
    fn echo(&self) -> Echo {
        if self.images.is_none() && !self.asked.list {
            Echo::Everything
        } else {
            Echo::AllButTheTable
        }
    }

    fn read_table(
        &self,
        device: &Arc<dyn Device>,
        image: &Image,
        options: &Options,
        mut surroundings: Surroundings,
    ) -> Result<Measured, Failure> {
        let stdout = surroundings.streams.stdout.try_clone().map_err(Failure::new)?;
        let (reader, rows) = TableReader::new(stdout, self.echo());
        surroundings.stdout_reader = Some(Box::new(reader));
        let outcome = program::run(device, image, options, surroundings);
        let rows: Vec<_> =
            rows.try_iter().filter(|row| self.plan.selects(&row.suite, &row.name)).collect();
        let names = rows.iter().map(|row| format!("{}.{}", row.suite, row.name)).collect();
        Ok(Measured { rows, names, current: None, outcome })
    }
}

struct Measured {
    rows: Vec<Row>,
    /// Of the benchmarks that the filter chose, as `Suite.Name`.
    names: Vec<String>,
    /// The benchmark that was running when the program ended.
    current: Option<String>,
    outcome: Outcome,
}

/// Whether the user, or whoever reads the output, wants no more.
fn calls_off(ending: Ending) -> bool {
    matches!(ending, Ending::Signal(signal) if signal != SIGABRT)
}
