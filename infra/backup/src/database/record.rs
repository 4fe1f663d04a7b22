//! A row as one string of bytes that D1 builds, since JSON would round its integers, blur its types
//! and repair its text.
//!
//! A value is its type's initial, a number and a semicolon: `n;`, `i42;`, `r1.0e+00;`. For text and
//! blobs the number is a length, and that many bytes follow: `t2;hi`.

use rusqlite::types::ValueRef;

use super::sql::joined;
use crate::error::{BackupError, Result};

/// The SQL that gives the record of these columns.
pub(super) fn expression(columns: &[String]) -> String {
    let values = columns.iter().map(|column| {
        // Negative zero equals zero and prints as zero. Only its angle tells it apart.
        let real = format!("iif({column} = 0 AND atan2({column}, -1) < 0, '-0', format('%!.20e', {column}))");
        format!(
            "CASE typeof({column}) WHEN 'null' THEN 'n;' WHEN 'integer' THEN 'i' || {column} || ';' \
             WHEN 'real' THEN 'r' || {real} || ';' \
             ELSE substr(typeof({column}), 1, 1) || octet_length({column}) || ';' || {column} END"
        )
    });
    format!("CAST({} AS BLOB)", joined("||", values))
}

/// Gives the first `count` values, and the rest of the record.
pub(super) fn split(mut record: &[u8], count: usize) -> Result<(Vec<ValueRef<'_>>, &[u8])> {
    let values = (0..count).map(|_| take(&mut record)).collect::<Option<_>>();
    Ok((values.ok_or_else(|| BackupError::Unreadable("a row is malformed".into()))?, record))
}

fn take<'a>(record: &mut &'a [u8]) -> Option<ValueRef<'a>> {
    let end = record.iter().position(|&byte| byte == b';')?;
    let (tag, number) = record.split_off(..=end)?[..end].split_first()?;
    let number = str::from_utf8(number).ok()?;
    Some(match tag {
        b'n' => ValueRef::Null,
        b'i' => ValueRef::Integer(number.parse().ok()?),
        b'r' => ValueRef::Real(number.parse().ok()?),
        b't' => ValueRef::Text(record.split_off(..number.parse().ok()?)?),
        b'b' => ValueRef::Blob(record.split_off(..number.parse().ok()?)?),
        _ => return None,
    })
}
