//! NVIDIA's kernels and their resources, from a cubin's `.nv.info` sections.
//! The tests hold this against what `cuobjdump` reads.

use std::collections::HashMap;

use object::read::elf::FileHeader;
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol};

use super::call_graph::CallGraph;
use super::elf::{self, File};
use super::{ImageError, Kernel, Parameter, Stack, Target, Vendor};

const MAX_THREADS: u8 = 0x05;
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const KPARAM_INFO: u8 = 0x17;
const REGCOUNT: u8 = 0x2f;

const UNKNOWN_STACK: u32 = u32::MAX;
/// The bit of `st_other` that marks a kernel.
const ENTRY: u8 = 0x10;

pub fn describe(file: &File) -> Result<(Target, Vec<Kernel>), ImageError> {
    let header = file.elf_header();
    let flags = header.e_flags(LE).0;
    // The architecture moved to the second byte in ABI version 8.
    let sm = if header.e_ident.abi_version < 8 { flags & 0xff } else { flags >> 8 & 0xff };
    let target = Target { vendor: Vendor::Nvidia, architecture: format!("sm_{sm}"), lanes: 32 };

    let sections: HashMap<_, _> =
        file.sections().filter_map(|section| Some((section.name().ok()?, section))).collect();
    let data = |name: &str| sections.get(name).map_or(Ok(&[][..]), |section| section.data());

    let mut per_function = HashMap::new();
    for (attribute, value) in attributes(data(".nv.info")?)? {
        if let [symbol, figure] = value[..] {
            per_function.insert((attribute, symbol), figure);
        }
    }
    let figure = |attribute, symbol| per_function.get(&(attribute, symbol)).copied().unwrap_or(0);
    let mut calls = CallGraph::parse(&words(data(".nv.callgraph")?));

    let mut kernels = Vec::new();
    for (name, symbol) in elf::definitions(file) {
        if symbol.kind() != object::SymbolKind::Text || symbol.elf_symbol().st_other.0 & ENTRY == 0
        {
            continue;
        }
        let index = symbol.index().0 as u32;
        let stack = match figure(MIN_STACK_SIZE, index) {
            UNKNOWN_STACK => {
                let bytes = calls.deepest_stack(index, |function| figure(FRAME_SIZE, function));
                Stack { bytes, open_ended: true }
            }
            bytes => Stack { bytes, open_ended: false },
        };
        let (mut parameters, mut max_threads) = (Vec::new(), None);
        for (attribute, value) in attributes(data(&format!(".nv.info.{name}"))?)? {
            match (attribute, &value[..]) {
                (KPARAM_INFO, &[_, place, shape]) => parameters.push(Parameter {
                    offset: place >> 16,
                    bytes: shape >> 18,
                    hidden: None,
                }),
                (MAX_THREADS, &[x, y, z]) => {
                    max_threads = Some(x.saturating_mul(y).saturating_mul(z))
                }
                _ => {}
            }
        }
        parameters.sort_by_key(|parameter| parameter.offset);
        let shared = sections.get(format!(".nv.shared.{name}").as_str());
        kernels.push(Kernel {
            name: name.into(),
            argument_bytes: parameters.iter().map(|p| p.offset + p.bytes).max().unwrap_or(0),
            parameters,
            registers: figure(REGCOUNT, index),
            scalar_registers: 0,
            stack,
            shared_bytes: shared.map_or(0, |section| section.size() as u32),
            max_threads,
        });
    }
    Ok((target, kernels))
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// A record is a format, an attribute and two bytes, which in format 4 are the
/// length of the value that follows. The other formats hold nothing that we need.
fn attributes(mut section: &[u8]) -> Result<Vec<(u8, Vec<u32>)>, ImageError> {
    let mut found = Vec::new();
    while let [format, attribute, low, high, rest @ ..] = section {
        let length = if *format == 4 { u16::from_le_bytes([*low, *high]).into() } else { 0 };
        let (value, rest) = rest
            .split_at_checked(length)
            .ok_or_else(|| ImageError::Damaged("an .nv.info record overruns its section".into()))?;
        found.push((*attribute, words(value)));
        section = rest;
    }
    Ok(found)
}
