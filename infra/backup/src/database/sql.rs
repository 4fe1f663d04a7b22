//! Names and values as SQL that D1 reads exactly. Its parameters are text, and its statements short.

use mnemose_cloudflare::d1::Query;
use rusqlite::types::ValueRef;

/// Up to this many bytes of a row's text and blobs are written into the statement itself.
const INLINE_BYTES: usize = 8_000;
/// As hexadecimal, this many bytes stay within the 2 MB that a value may have.
pub(super) const PIECE_BYTES: usize = 900_000;

pub(super) fn query(sql: impl Into<String>) -> Query {
    Query { sql: sql.into(), params: Vec::new() }
}

pub(super) fn name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub(super) fn list(terms: impl IntoIterator<Item = String>) -> String {
    terms.into_iter().collect::<Vec<_>>().join(", ")
}

/// Joins the terms as a balanced tree, since D1 limits an expression's depth to 100.
pub(super) fn joined(operator: &str, terms: impl IntoIterator<Item = String>) -> String {
    let mut terms: Vec<_> = terms.into_iter().collect();
    while terms.len() > 1 {
        terms = terms.chunks(2).map(|pair| format!("({})", pair.join(&format!(" {operator} ")))).collect();
    }
    terms.concat()
}

/// One row as expressions. If it has parameters, no other row can share its statement.
pub(super) struct Literals {
    pub terms: Vec<String>,
    pub params: Vec<Option<String>>,
}

impl Literals {
    pub fn of(row: &[ValueRef<'_>]) -> Self {
        let is_long = row.iter().map(payload_length).sum::<usize>() > INLINE_BYTES;
        let mut params = Vec::new();
        // The plus sign takes away the cast's affinity, which could convert what it is compared with.
        let mut cast = |bytes: &[u8], kind| match is_long && !bytes.is_empty() {
            true => format!("+CAST({} AS {kind})", bind(bytes, &mut params)),
            false => format!("+CAST(x'{}' AS {kind})", hex::encode(bytes)),
        };
        let terms = row.iter().map(|value| match *value {
            ValueRef::Null => "NULL".into(),
            ValueRef::Integer(integer) => integer.to_string(),
            ValueRef::Real(real) => product(real),
            ValueRef::Text(bytes) => cast(bytes, "TEXT"),
            ValueRef::Blob(bytes) => cast(bytes, "BLOB"),
        });
        Self { terms: terms.collect(), params: params.into_iter().map(Some).collect() }
    }
}

pub(super) fn payload_length(value: &ValueRef<'_>) -> usize {
    value.as_bytes().map_or(0, <[u8]>::len)
}

/// Values share parameters, so that a row of 100 long values needs only a few.
fn bind(bytes: &[u8], params: &mut Vec<String>) -> String {
    let pieces = bytes.chunks(PIECE_BYTES).map(|piece| {
        let digits = hex::encode(piece);
        let mut param =
            params.pop_if(|last| last.len() + digits.len() <= 2 * PIECE_BYTES).unwrap_or_default();
        let start = param.len() + 1;
        param.push_str(&digits);
        params.push(param);
        format!("unhex(substr(?{}, {start}, {}))", params.len(), digits.len())
    });
    joined("||", pieces)
}

/// SQLite does not always parse a decimal to the nearest real, but this product involves no rounding.
fn product(real: f64) -> String {
    let (bits, sign) = (real.to_bits(), real.signum());
    let (exponent, fraction) = ((bits >> 52 & 0x7ff).cast_signed(), bits & ((1 << 52) - 1));
    let mantissa = if exponent == 0 { fraction } else { fraction | 1 << 52 };
    format!("{sign:.1} * {mantissa} * pow(2, {})", exponent.max(1) - 1075)
}
