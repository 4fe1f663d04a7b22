//! A command that stops before it changes anything, and what it says.

use mnemose_installer::{Error, Result};

use crate::operator::Operator;

/// The causes and remedies for which a command stops. It must not have written anything.
pub async fn refusal(operator: &Operator, command: impl Future<Output = Result<()>>) -> String {
    let (outcome, calls) = operator.wire.watch(None, command).await;
    assert_eq!(calls.iter().find(|call| call.is_write), None);
    let Some(Err(Error::Problems(problems))) = outcome else { panic!("not refused: {outcome:?}") };
    problems.iter().map(|problem| format!("{}: {}\n", problem.cause, problem.remedy)).collect()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} should say {parts:?}");
}
