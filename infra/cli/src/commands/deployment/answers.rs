//! The two answers that a destructive action needs. Neither has a default.

use miette::{Result, miette};
use mnemose_catalog::hosting::Action;

use crate::output::{note, one_line};
use crate::prompt;

#[derive(clap::Args)]
pub struct Answers {
    /// Back up first; a teardown rests on a verified backup from after the suspension
    #[arg(long, conflicts_with = "no_backup")]
    backup: bool,
    /// Go ahead without a backup
    #[arg(long)]
    no_backup: bool,
    /// The deployment's id, again
    #[arg(long, value_name = "ID")]
    confirm: Option<String>,
    /// Taken only so that the error can name what it does not answer.
    #[arg(long, short, hide = true)]
    yes: bool,
}

impl Answers {
    /// Whether to back up, and the id as it was typed. At a terminal, it asks for what is missing.
    pub async fn complete(self, action: Action, id: &str) -> Result<(bool, String)> {
        let id = one_line(id);
        if !prompt::is_attended() {
            self.require_both(action, &id)?;
        } else if self.backs_up().is_none() || self.confirm.is_none() {
            note(action.description());
        }
        let question = match action {
            Action::Teardown => "Go ahead only if there is a verified backup? [yes/no]",
            _ => "Back up first? [yes/no]",
        };
        let backs_up = match self.backs_up() {
            Some(answer) => answer,
            None => prompt::yes_or_no(question).await?.ok_or_else(|| {
                miette!(
                    help = "answer yes or no, or pass --backup or --no-backup",
                    "that question has no default"
                )
            })?,
        };
        let typed = match self.confirm {
            Some(typed) => typed,
            None => prompt::line("Type the deployment's id:").await?,
        };
        if typed != id {
            return Err(miette!(
                help = "type its id, or pass it with --confirm",
                "{typed:?} does not confirm {id}, so nothing was requested"
            ));
        }
        Ok((backs_up, typed))
    }

    fn backs_up(&self) -> Option<bool> {
        (self.backup || self.no_backup).then_some(self.backup)
    }

    fn require_both(&self, action: Action, id: &str) -> Result<()> {
        let missing = [
            self.backs_up().is_none().then(|| ("whether to back up", "--backup or --no-backup".to_owned())),
            self.confirm.is_none().then(|| ("the deployment's id again", format!("--confirm {id}"))),
        ];
        let (answers, flags): (Vec<_>, Vec<_>) = missing.into_iter().flatten().unzip();
        if answers.is_empty() {
            return Ok(());
        }
        let aside = if self.yes { "; --yes answers neither" } else { "" };
        Err(miette!(
            help = format!("pass {}{aside}", flags.join(", and ")),
            "{} needs to be told {}",
            action.name(),
            answers.join(", and ")
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_terminal_each_missing_answer_is_named_by_its_flag() {
        let help = |no_backup, confirm: Option<&str>, yes| {
            let answers = Answers { backup: false, no_backup, confirm: confirm.map(Into::into), yes };
            answers
                .require_both(Action::Teardown, "shop")
                .err()
                .map(|error| error.help().unwrap().to_string())
        };
        assert_eq!(help(true, Some("shop"), false), None);
        assert_eq!(help(true, None, false).unwrap(), "pass --confirm shop");
        assert_eq!(help(false, Some("shop"), false).unwrap(), "pass --backup or --no-backup");
        assert_eq!(
            help(false, None, true).unwrap(),
            "pass --backup or --no-backup, and --confirm shop; --yes answers neither"
        );
    }
}
