use std::fmt;

use console::style;
use miette::{Diagnostic, Report};

use super::{inert, note};

/// Wraps an error that came before the first change, so that the user is told so.
#[derive(Debug)]
pub struct NothingChanged;

impl fmt::Display for NothingChanged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Nothing was changed.")
    }
}

pub fn show(report: &Report) {
    note(render(report).trim_end());
}

/// The error and its causes on one line, as the report keeps it.
pub fn describe(report: &Report) -> String {
    let skipped = usize::from(report.is::<NothingChanged>());
    let mut causes: Vec<_> = report.chain().skip(skipped).map(ToString::to_string).collect();
    // Many errors quote their cause as well as naming it as their source.
    causes.dedup_by(|cause, earlier| earlier.ends_with(cause.as_str()));
    causes.join(": ")
}

fn render(report: &Report) -> String {
    let mut text = match report.related() {
        Some(problems) => problems.map(|problem| entry(&problem.to_string(), problem)).collect(),
        None => entry(&describe(report), report.as_ref()),
    };
    if report.is::<NothingChanged>() {
        text.push_str(&format!("  {NothingChanged}\n"));
    }
    text
}

fn entry(cause: &str, diagnostic: &dyn Diagnostic) -> String {
    let help = diagnostic.help().map(|help| format!("  {} {help}\n", style("help:").cyan().for_stderr()));
    format!("{} {}\n{}", style("error:").red().bold().for_stderr(), inert(cause), help.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use mnemose_installer::{Error, Problem};

    use super::*;

    #[test]
    fn a_cause_is_told_once() {
        let report =
            Report::msg("timed out").wrap_err("the request failed: timed out").wrap_err("cannot save");
        assert_eq!(describe(&report), "cannot save: the request failed: timed out");
    }

    #[test]
    fn each_problem_is_shown_with_its_remedy() {
        console::set_colors_enabled_stderr(false);
        let problems =
            vec![Problem::new("A is not set", "set A"), Problem::new("B says \u{1b}[2J", "mend B")];
        let report = Report::new(Error::Problems(problems)).wrap_err(NothingChanged);
        insta::assert_snapshot!(render(&report), @r"
        error: A is not set
          help: set A
        error: B says \u{1b}[2J
          help: mend B
          Nothing was changed.
        ");
    }
}
