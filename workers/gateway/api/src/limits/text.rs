//! The limits that must hold before a parser sees the text. Each is one pass with no recursion.
//!
//! A scan has to agree with its parser only on where strings and comments lie, and only up to the
//! first syntax error, since the parser reads no further.

use async_graphql::Result;

use super::{DIRECTIVES, JSON_VALUES, NAME_LENGTH, NESTING, QUERY_SIZE, TOKENS};
use crate::error::bad_input;

pub(crate) fn check_query(query: &str) -> Result<()> {
    QUERY_SIZE.check(query.len())?;
    let (mut nesting, mut tokens, mut directives) = (0, 0, 0);
    let mut rest = query.as_bytes();
    while let [first, after @ ..] = rest {
        rest = after;
        match first {
            b'#' => {
                rest = skip_while(rest, |byte| !matches!(byte, b'\n' | b'\r'));
                continue;
            }
            b' ' | b'\t' | b'\n' | b'\r' | b',' => continue,
            b'"' => {
                // The parser would reread an open `"""` as `""` and `"`, and find code in what follows.
                rest = rest
                    .strip_prefix(b"\"\"")
                    .map_or_else(|| after_string(rest), after_block_string)
                    .ok_or_else(|| bad_input("syntax error: a string is never closed"))?;
            }
            b'{' | b'[' | b'(' => NESTING.spend(&mut nesting, 1)?,
            b'}' | b']' | b')' => nesting = nesting.saturating_sub(1),
            b'@' => DIRECTIVES.spend(&mut directives, 1)?,
            b'.' => rest = rest.strip_prefix(b"..").unwrap_or(rest),
            _ if is_in_name(*first) => {
                rest = skip_while(rest, is_in_name);
                NAME_LENGTH.check(1 + after.len() - rest.len())?;
            }
            _ => {}
        }
        TOKENS.spend(&mut tokens, 1)?;
    }
    Ok(())
}

pub(crate) fn check_json(json: &[u8]) -> Result<()> {
    let (mut nesting, mut values) = (0, 1);
    let mut rest = json;
    while let [first, after @ ..] = rest {
        rest = after;
        match first {
            b'"' => rest = after_string(rest).unwrap_or_default(),
            b'{' | b'[' => {
                NESTING.spend(&mut nesting, 1)?;
                JSON_VALUES.spend(&mut values, 1)?;
            }
            b'}' | b']' => nesting = nesting.saturating_sub(1),
            b',' => JSON_VALUES.spend(&mut values, 1)?,
            _ => {}
        }
    }
    Ok(())
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn skip_while(text: &[u8], skips: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|&&byte| skips(byte)).count()..]
}

fn after_string(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match text {
            [] => return None,
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}

fn after_block_string(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match text {
            [] => return None,
            [b'"', b'"', b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"', b'"', b'"', rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}
