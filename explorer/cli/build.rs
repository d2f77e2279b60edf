//! The built-in specs and the page are compiled in, so a change to one must rebuild the binary.

fn main() {
    println!("cargo::rerun-if-changed=specs");
    println!("cargo::rerun-if-changed=explorer/web/src");
}
