//! Phases as they run: a spinner on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::time::Duration;

use console::{StyledObject, style};
use indicatif::{ProgressBar, ProgressStyle};
use mnemose_installer::report::{Entry, Progress, Status};

use super::{inert, note};

#[derive(Default)]
pub struct Terminal {
    spinner: RefCell<Option<ProgressBar>>,
}

impl Terminal {
    /// Takes the spinner off the screen, so that a question can be asked.
    pub fn clear(&self) {
        if let Some(spinner) = self.spinner.take() {
            spinner.finish_and_clear();
        }
    }

    fn line(&self, text: String) {
        match &*self.spinner.borrow() {
            Some(spinner) => spinner.suspend(|| note(text)),
            None => note(text),
        }
    }
}

impl Progress for Terminal {
    fn phase_started(&self, name: &'static str) {
        if !std::io::stderr().is_terminal() {
            return note(format_args!("...  {name}"));
        }
        let look = ProgressStyle::with_template("{spinner:4.cyan} {msg:10} {elapsed:.dim}");
        let spinner =
            ProgressBar::new_spinner().with_style(look.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        spinner.set_message(name);
        spinner.enable_steady_tick(Duration::from_millis(100));
        self.spinner.replace(Some(spinner));
    }

    fn step(&self, text: &str) {
        self.line(format!("       {}", style(inert(text)).dim().for_stderr()));
    }

    fn check_finished(&self, check: &Entry) {
        let detail = inert(check.detail.as_deref().unwrap_or_default());
        self.line(format!(
            "       {} {:8} {}",
            mark(check.status),
            check.name,
            style(detail).dim().for_stderr()
        ));
    }

    fn phase_finished(&self, phase: &Entry) {
        self.clear();
        let took = format!("{:.1} s", phase.duration_ms as f64 / 1000.0);
        self.line(format!("{} {:10} {}", mark(phase.status), phase.name, style(took).dim().for_stderr()));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}

fn mark(status: Status) -> StyledObject<&'static str> {
    match status {
        Status::Pass => style("pass").green().for_stderr(),
        Status::Fail => style("FAIL").red().bold().for_stderr(),
    }
}
