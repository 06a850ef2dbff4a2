//! Progress on standard error: a bar in a terminal, and occasional lines in a log.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::escape;
use crate::domain::event::{Event, Events};
use crate::domain::parallel::lock;

const LOG_EVERY: Duration = Duration::from_secs(15);

/// Shows the events of `work`, and clears the bar afterwards.
pub fn with_progress<T>(work: impl FnOnce(Events) -> T) -> T {
    let progress = Progress::new();
    work(Events(&|event| progress.show(event)))
}

struct Progress {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

impl Progress {
    fn new() -> Progress {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        if io::stderr().is_terminal() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Progress {
            bar,
            last_logged: Mutex::new(Instant::now()),
        }
    }

    fn show(&self, event: Event) {
        match event {
            Event::Stage { total: Some(0), .. } => {}
            Event::Stage { name, total } => {
                let template = match total {
                    Some(_) => "{msg} {wide_bar} {pos}/{len}, {eta} left",
                    None => "{msg} {spinner} {elapsed}",
                };
                self.bar
                    .set_style(ProgressStyle::with_template(template).expect("a valid template"));
                self.bar.set_length(total.unwrap_or(0) as u64);

                self.bar.set_message(name.clone());
                self.bar.reset();
                self.log(&name);
            }
            Event::Advanced(steps) => {
                self.bar.inc(steps as u64);
                if lock(&self.last_logged).elapsed() > LOG_EVERY {
                    let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
                    let left = self
                        .bar
                        .elapsed()
                        .mul_f64(total.saturating_sub(done) as f64 / done.max(1) as f64);
                    self.log(&format!(
                        "{}: {done}/{total}, about {} left",
                        self.bar.message(),
                        HumanDuration(left)
                    ));
                }
            }
            Event::Notice(text) => self
                .bar
                .suspend(|| drop(writeln!(io::stderr(), "note: {}", escape::lines(&text)))),
        }
    }

    fn log(&self, line: &str) {
        *lock(&self.last_logged) = Instant::now();
        if self.bar.is_hidden() {
            let _ = writeln!(io::stderr(), "{}", escape::lines(line));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
