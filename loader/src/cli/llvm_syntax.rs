//! The spellings that LLVM's option parser takes and clap does not.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::ending::Failure;

/// Only a response file that names itself needs more.
const MOST_RESPONSE_FILES: usize = 256;
const MAX_RESPONSE_FILE_BYTES: u64 = 1 << 20;

/// Rewrites the words before the image: `-flag` gains a dash, `--flag=false` goes, and
/// `@file` becomes the words in that file. What follows the image is left as it is.
pub fn normalise(words: Vec<OsString>, command: &clap::Command) -> Result<Vec<OsString>, Failure> {
    let mut rest = VecDeque::from(words);
    let mut normal: Vec<_> = rest.pop_front().into_iter().collect();
    let mut files = 0;
    while let Some(word) = rest.pop_front() {
        let bytes = word.as_bytes();
        if let Some(path) = bytes.strip_prefix(b"@").map(OsStr::from_bytes).map(Path::new)
            && path.exists()
        {
            files += 1;
            let words = response_file(path, files).map_err(|why| Failure::about(path, why))?;
            words.into_iter().rev().for_each(|word| rest.push_front(word.into()));
            continue;
        }
        if bytes == b"--" || bytes == b"-" || !bytes.starts_with(b"-") {
            normal.push("--".into());
            normal.extend((bytes != b"--").then_some(word).into_iter().chain(rest));
            break;
        }

        let option = bytes.strip_prefix(b"--").unwrap_or(&bytes[1..]);
        let mut halves = option.splitn(2, |&byte| byte == b'=');
        let (name, value) =
            (String::from_utf8_lossy(halves.next().unwrap_or_default()), halves.next());
        let mut long = OsString::from(format!("--{name}"));
        let known = command.get_arguments().find(|argument| {
            let aliases = argument.get_all_aliases().unwrap_or_default();
            argument.get_long() == Some(&name) || aliases.contains(&&*name)
        });
        match (known.map(|argument| argument.get_action().takes_values()), value) {
            (Some(true), _) => {
                let value =
                    value.map(|value| OsStr::from_bytes(value).into()).or_else(|| rest.pop_front());
                if let Some(value) = value {
                    long.extend([OsStr::new("="), &value]);
                }
                normal.push(long);
            }
            (Some(false), Some(b"0" | b"false" | b"False" | b"FALSE")) => {
                normal.retain(|seen| *seen != long)
            }
            (Some(false), None | Some(b"" | b"1" | b"true" | b"True" | b"TRUE")) => {
                normal.push(long)
            }
            _ if name == "h" => normal.push("-h".into()),
            _ if name.len() == 1 => normal.push(word),
            _ => normal.push([OsStr::new("--"), OsStr::from_bytes(option)].into_iter().collect()),
        }
    }
    Ok(normal)
}

fn response_file(path: &Path, files: usize) -> Result<Vec<String>, String> {
    use std::io::Read;

    if files > MOST_RESPONSE_FILES {
        return Err("the response file includes itself".into());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_RESPONSE_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_RESPONSE_FILE_BYTES {
        return Err("the response file is larger than the limit of 1 MiB".into());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    shlex::split(&text.replace('\r', "\n")).ok_or("the response file has an unclosed quote".into())
}

/// A number as C writes it: `64`, `0x40`, `0b1000000` or `0100`.
pub fn integer(text: &str) -> Result<u64, String> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', _, ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).map_err(|_| "expected a whole number".into())
}
