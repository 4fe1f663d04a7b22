//! Statements that fail, and so roll their batch back, if a condition holds.
//!
//! SQLite can raise an error of our choosing only in a trigger, but it quotes a JSON path that it
//! cannot parse. So a guard's number comes back in the message.

use crate::{DatabaseError, Statement};

const MARK: &str = "refusal#";
const START: &str = "SELECT json_type('0', CASE";
const END: &str = " ELSE '$' END) AS passed";
/// D1's limit.
const MAX_PARAMS: usize = 100;

/// `condition` is an SQL expression.
pub(crate) fn of(number: usize, condition: Statement) -> Statement {
    Statement { sql: format!("{START}{}", last_case(number, &condition.sql)).into(), ..condition }
}

/// A guard that follows another joins its statement, since D1 prepares each statement anew.
pub(crate) fn add(statements: &mut Vec<Statement>, number: usize, condition: Statement) {
    if let Some(Statement { sql, params }) = statements.last_mut()
        && let Some(cases) = sql.strip_suffix(END).filter(|cases| cases.starts_with(START))
        && params.len() + condition.params.len() <= MAX_PARAMS
    {
        *sql = format!("{cases}{}", last_case(number, &renumber(&condition.sql, params.len()))).into();
        params.extend(condition.params);
    } else {
        statements.push(of(number, condition));
    }
}

/// The number of the guard that failed a batch, if one did.
pub(crate) fn failed(error: &DatabaseError) -> Option<usize> {
    leading_number(error.to_string().split_once(MARK)?.1).map(|(number, _)| number)
}

fn last_case(number: usize, condition: &str) -> String {
    format!(" WHEN {condition} THEN '{MARK}{number}'{END}")
}

/// Makes `?1` the parameter after the `taken` ones, and so on. No value is ever part of the text.
fn renumber(sql: &str, taken: usize) -> String {
    let shift = |part: &str| match leading_number(part) {
        Some((place, rest)) => format!("?{}{rest}", place + taken),
        None => format!("?{part}"),
    };
    let mut parts = sql.split('?');
    parts.next().map(str::to_owned).into_iter().chain(parts.map(shift)).collect()
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::sql;

    #[test]
    fn guards_in_a_row_are_one_statement_and_each_keeps_its_own_values() {
        let mut statements = Vec::new();
        add(&mut statements, 0, sql!("?1 = ?2", "a", "b"));
        add(&mut statements, 1, sql!("?2 IN (?1, ?2)", "c", "d"));
        statements.push(sql!("DELETE FROM t"));
        add(&mut statements, 2, sql!("?1", true));
        let joined =
            format!("{START} WHEN ?1 = ?2 THEN 'refusal#0' WHEN ?4 IN (?3, ?4) THEN 'refusal#1'{END}");
        assert_eq!(
            statements,
            [sql!(joined, "a", "b", "c", "d"), sql!("DELETE FROM t"), of(2, sql!("?1", true))]
        );
    }
}
