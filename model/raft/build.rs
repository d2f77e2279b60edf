//! Digests the model's source, so that a result can say which protocol it is about.

use std::{fs, io};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut digest = Xxh3::new();
    for entry in WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            // By lines, so that a checkout with other line endings has the same digest.
            for line in fs::read_to_string(entry.path())?.lines() {
                digest.update(line.as_bytes());
                digest.update(b"\n");
            }
        }
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", digest.digest());
    Ok(())
}
