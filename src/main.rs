use std::{panic, process};

/// What Rust exits with after a panic that unwinds.
const PANICKED: i32 = 101;

fn main() -> process::ExitCode {
    // A release build does not unwind, and would end with SIGABRT and a core file.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(PANICKED)
    }));
    seed::main()
}
