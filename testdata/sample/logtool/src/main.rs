//! Prints the log lines on standard input with their level in colour.

use std::io::{self, BufRead};

use ansi_term::Colour;
use smallvec::{smallvec, SmallVec};

fn main() -> io::Result<()> {
    for line in io::stdin().lock().lines() {
        let line = line?;
        let (level, message) = line.split_once(' ').unwrap_or(("INFO", &line));
        let colour = if level == "ERROR" { Colour::Red } else { Colour::Green };
        let mut words: SmallVec<[&str; 8]> = smallvec!["[", "]"];
        words.insert_many(1, message.split(' ').filter(|word| !word.is_empty()));
        println!("{} {}", colour.paint(level), words.join(" "));
    }
    Ok(())
}
