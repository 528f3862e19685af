//! The hidden arguments at the end of a kernel's argument block (code objects v5 and v6).

use crate::Grid;

/// One entry of a kernel's `.args` metadata.
#[derive(Clone, Copy, Debug)]
pub struct HiddenArgument<'a> {
    /// Its `.value_kind`, such as `hidden_block_count_x`.
    pub kind: &'a str,
    pub offset: usize,
    pub size: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the kernel's {kind} argument of {size} bytes at offset {offset} cannot be filled in")]
pub struct MisplacedArgument {
    pub kind: String,
    pub offset: usize,
    pub size: usize,
}

/// Describes the launch in `block`, whose hidden arguments start as zeros. Remainders, global
/// offsets and the pointers to a runtime's services stay so.
pub fn fill_hidden_arguments<'a>(
    block: &mut [u8],
    arguments: impl IntoIterator<Item = HiddenArgument<'a>>,
    grid: Grid,
    dynamic_lds_bytes: u32,
) -> Result<(), MisplacedArgument> {
    for HiddenArgument { kind, offset, size } in arguments {
        let value = match kind {
            "hidden_grid_dims" => Some(grid.dimensions().into()),
            "hidden_dynamic_lds_size" => Some(dynamic_lds_bytes),
            _ => along_axis(kind, grid),
        };
        if let Some(value) = value {
            place(block, offset, size, value).ok_or_else(|| MisplacedArgument {
                kind: kind.to_owned(),
                offset,
                size,
            })?;
        }
    }
    Ok(())
}

fn along_axis(kind: &str, grid: Grid) -> Option<u32> {
    let (name, axis) = kind.rsplit_once('_')?;
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
    match name {
        "hidden_block_count" => Some(grid.groups()[axis]),
        "hidden_group_size" => Some(grid.group_size()[axis].into()),
        _ => None,
    }
}

fn place(block: &mut [u8], offset: usize, size: usize, value: u32) -> Option<()> {
    let field = block.get_mut(offset..)?.get_mut(..size)?;
    field.copy_from_slice(value.to_le_bytes().get(..size)?);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(block: &mut [u8], layout: &[(&str, usize, usize)]) -> Result<(), MisplacedArgument> {
        let layout =
            layout.iter().map(|&(kind, offset, size)| HiddenArgument { kind, offset, size });
        fill_hidden_arguments(block, layout, Grid::new([7, 1, 2], [64, 1, 1]).unwrap(), 9)
    }

    #[test]
    fn arguments_go_where_the_metadata_says() {
        let layout = [
            ("hidden_block_count_z", 2, 4),
            ("hidden_group_size_x", 6, 2),
            ("hidden_remainder_x", 8, 2),
            ("hidden_grid_dims", 10, 2),
            ("hidden_dynamic_lds_size", 12, 4),
        ];
        let mut block = [0; 16];
        block[0] = 255;
        fill(&mut block, &layout).unwrap();
        assert_eq!(block, [255, 0, 2, 0, 0, 0, 64, 0, 0, 0, 3, 0, 9, 0, 0, 0]);
    }

    #[test]
    fn an_argument_outside_the_block_is_an_error() {
        assert!(fill(&mut [0; 7], &[("hidden_block_count_x", 4, 4)]).is_err());
    }
}
