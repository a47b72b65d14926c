//! A checker: the process that does the costly part of holding one job's rows to its schema.
//!
//! It compiles and matches the schema's patterns, and remembers the values of `unique` and `primaryKey` once they are
//! too many for the gateway. It runs **inside the jail**, and is killed at the job's deadline. It is not the parser's
//! worker, so a parser cannot answer for it. It trusts the gateway's questions, and not the patterns. It never sees the
//! upload, only cells that the gateway has checked.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use regex::Regex;

use crate::jail::Jail;
use crate::model::schema::keys::Keys;
use crate::model::schema::pattern::compile_patterns;
use crate::protocol::check::{CheckTask, Compiled, Question, Status};
use crate::protocol::{self, Tag};

pub fn main(socket: UnixStream, jail: &Jail) -> ! {
    // The first of these asks the kernel for a seed, which the jail forbids.
    drop(Keys::default());
    jail.run(c"rowgate-checker", socket, |socket, _| serve(socket))
}

/// Answers until the gateway goes.
fn serve(mut socket: &UnixStream) -> io::Result<()> {
    let mut input = BufReader::new(socket);
    let task: CheckTask = protocol::read_json(&mut input)?;
    let patterns = match compile_patterns(&task.patterns) {
        Ok(patterns) => patterns,
        Err(flaw) => return protocol::write_json(socket, &Compiled::Err(flaw)),
    };
    protocol::write_json(socket, &Compiled::Ok(()))?;

    let (mut sets, mut offsets, mut values) = (Sets::default(), Vec::new(), Vec::new());
    loop {
        let answer = match protocol::read_json(&mut input)? {
            Question::Match { pattern } => {
                read_bytes(&mut input, &mut offsets)?;
                read_bytes(&mut input, &mut values)?;
                match_each(&patterns[pattern], &offsets, &values)?
            }
            Question::Remember { set, most_bytes } => {
                read_bytes(&mut input, &mut values)?;
                sets.remember(set, &values, most_bytes)
            }
            Question::Forget => {
                sets = Sets::default();
                continue;
            }
        };
        socket.write_all(&answer)?;
    }
}

fn read_bytes(input: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    protocol::read_frame(input, Tag::Bytes, u64::MAX, bytes)
}

fn match_each(pattern: &Regex, offsets: &[u8], texts: &[u8]) -> io::Result<Vec<u8>> {
    let texts = simdutf8::basic::from_utf8(texts).map_err(io::Error::other)?;
    let offset = |bytes: [u8; 4]| i32::from_ne_bytes(bytes) as usize;
    let spans = offsets.as_chunks().0.windows(2).map(|span| offset(span[0])..offset(span[1]));
    let verdicts = spans.map(|span| u8::from(pattern.is_match(&texts[span])));
    Ok([Status::Answered as u8].into_iter().chain(verdicts).collect())
}

#[derive(Default)]
struct Sets {
    each: HashMap<usize, Keys>,
    bytes: u64,
}

impl Sets {
    fn remember(&mut self, set: usize, keys: &[u8], most_bytes: u64) -> Vec<u8> {
        let (set, mut answer) = (self.each.entry(set).or_default(), vec![Status::Answered as u8]);
        self.bytes -= set.bytes();
        answer.extend(keys.as_chunks().0.iter().flat_map(|key| set.insert(u128::from_ne_bytes(*key)).to_ne_bytes()));
        self.bytes += set.bytes();
        if self.bytes > most_bytes {
            answer[0] = Status::Full as u8;
        }
        answer
    }
}
