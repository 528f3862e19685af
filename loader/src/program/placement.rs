//! Loading a program again, so that its code and variables lie elsewhere.

use std::collections::VecDeque;

use super::setup::Instance;
use super::variables::Snapshot;
use super::{Halt, Program};
use crate::image::{Image, Variable};

/// Earlier instances stay loaded, or the driver would hand out the same few places over again.
const MOST_KEPT_BYTES: u64 = 512 << 20;
/// Variables that take more are not carried from one instance to the next.
const MOST_CARRIED_BYTES: u64 = 256 << 20;

/// Which instance of the program kernels run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The one whose variables hold all that the program has written.
    Home,
    /// The one that was loaded last.
    Latest,
}

/// The instances other than the home one.
#[derive(Default)]
pub struct Others {
    pub latest: Option<Instance>,
    earlier: VecDeque<Instance>,
    /// The variables, and what the constructors left in the home instance's.
    tracked: Option<(Vec<Variable>, Snapshot)>,
}

impl Program<'_> {
    /// Call this once the constructors have run, for [`Self::load_again`] to carry along what the
    /// program writes from then on.
    pub fn track_variables(&mut self) -> Result<(), Halt> {
        let is_small = |all: &Vec<Variable>| {
            all.iter().all(|it| it.bytes <= MOST_CARRIED_BYTES)
                && all.iter().map(|it| it.bytes).sum::<u64>() <= MOST_CARRIED_BYTES
        };
        if let Some(variables) = self.image.variables().filter(is_small) {
            let snapshot = Snapshot::take(&**self.device, &self.loaded.home, &variables)?;
            self.loaded.others.tracked = Some((variables, snapshot));
        }
        Ok(())
    }

    /// Loads the program again behind some padding, from an image that differs only in its layout,
    /// and runs its constructors. Returns whether it has become the home instance, which it does if
    /// that is wanted and all that the program has written can be carried over.
    pub fn load_again(
        &mut self,
        image: &Image,
        padding_bytes: usize,
        move_home: bool,
    ) -> Result<bool, Halt> {
        let device = &**self.device;
        let instance = self.loaded.another_instance(device, image, padding_bytes)?;
        let others = &mut self.loaded.others;
        others.earlier.extend(others.latest.replace(instance));
        let kept = (MOST_KEPT_BYTES / image.loaded_bytes()).max(2) as usize;
        others.earlier.drain(..others.earlier.len().saturating_sub(kept));
        self.placement = Placement::Latest;
        self.begin()?;

        let Others { latest, earlier, tracked } = &mut self.loaded.others;
        let (Some((variables, constructed)), true) = (tracked, move_home) else { return Ok(false) };
        let Some(changes) = constructed.changes(device)? else { return Ok(false) };
        let new_home = latest.take().expect("it has just been loaded");
        *constructed = Snapshot::take(device, &new_home, variables)?;
        constructed.apply(device, &changes)?;
        earlier.push_back(std::mem::replace(&mut self.loaded.home, new_home));
        Ok(true)
    }
}
