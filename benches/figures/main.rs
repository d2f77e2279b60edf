//! Every figure in docs/figures.md: `cargo bench --bench figures`. Add `-- features` for that part alone.
//!
//! Each search is a process of its own, so that the system can say how much memory it took. That needs
//! wait4, which only Unix has.

#[cfg(unix)]
mod edit;
#[cfg(unix)]
mod features;
#[cfg(unix)]
mod interfaces;
#[cfg(unix)]
mod logs;
#[cfg(unix)]
mod memory;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod side_by_side;

fn main() {
    #[cfg(unix)]
    {
        let wanted: Vec<String> = std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with('-'))
            .collect();
        let parts: [(&str, fn()); 7] = [
            ("stateright", side_by_side::main),
            ("features", features::main),
            ("memory", memory::main),
            ("spilling", memory::spilling),
            ("interfaces", interfaces::main),
            ("edit", edit::main),
            ("logs", logs::main),
        ];
        for (_, part) in parts
            .iter()
            .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        {
            part();
        }
    }
}
