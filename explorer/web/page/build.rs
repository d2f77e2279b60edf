//! The page's modules are compiled in, so a change to one must rebuild this crate.

fn main() {
    println!("cargo::rerun-if-changed=modules");
}
