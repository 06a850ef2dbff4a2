//! Rebuilds `seed` when a built-in subject changes, which `include_dir!` cannot see for itself.

fn main() {
    println!("cargo::rerun-if-changed=fixtures");
}
