//! Rebuilds `seed` when a built-in subject or a language's runtime changes, which `include_dir!` cannot see.

fn main() {
    println!("cargo::rerun-if-changed=fixtures");
    println!("cargo::rerun-if-changed=src/lang/python/runtime");
    println!("cargo::rerun-if-changed=src/lang/java/runtime");
}
