//! `gpu-loader bench`, and the first form when its image is to be measured.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use gpu_loader::image::Image;
use gpu_loader::results::Run;

use super::arguments::{BenchArguments, LaunchOptions, MeasureOptions, RunArguments};
use super::ending::{Ending, Failure};
use super::job::{Form, Job};
use super::restart::Standing;
use super::session::Session;

/// How much a kill can cost the JSON file.
const SAVE_PERIOD: Duration = Duration::from_secs(2);

pub fn one(
    session: &mut Session,
    image: Image,
    arguments: RunArguments,
) -> Result<Ending, Failure> {
    let RunArguments { program, launch, measure, .. } = arguments;
    let mut job = Job::new(session, launch, measure, Standing::default(), Form::Upstream)?;
    job.image(&image, program)?;
    job.save()?;
    Ok(job.standing.ending.unwrap_or(Ending::SUCCESS))
}

pub fn bench(session: &mut Session, arguments: BenchArguments) -> Result<Ending, Failure> {
    let BenchArguments { images, launch, measure } = arguments;
    let form = Form::Bench { images: images.len() };
    let mut job = Job::new(session, launch, measure, Standing::take_over()?, form)?;
    let mut saved = Instant::now();
    while let Some(path) = images.get(job.standing.next_image) {
        let device_lost = job.image_at(path);
        if job.is_called_off() || job.standing.next_image == images.len() {
            break;
        }
        if device_lost || saved.elapsed() > SAVE_PERIOD {
            job.save_so_far()?;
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

/// Each image's runs, with no tables. The first failure ends it.
pub fn quietly<'p>(
    session: &mut Session,
    images: impl Iterator<Item = &'p PathBuf>,
    launch: LaunchOptions,
    measure: MeasureOptions,
) -> Result<Vec<Vec<Run>>, Failure> {
    let images: Vec<_> = images.collect();
    let form = Form::Quiet { images: images.len() };
    let mut job = Job::new(session, launch, measure, Standing::default(), form)?;
    let measure = |path: &PathBuf| {
        job.image_at(path);
        job.standing.ending.map_or(Ok(std::mem::take(&mut job.standing.runs)), |ending| {
            Err(Failure::quiet(ending))
        })
    };
    images.into_iter().map(measure).collect()
}
