//! What an unquoted scalar means, by YAML 1.2's core schema. So `no` and `22:00` are text.

use serde_json::Value;

use super::Body;

pub(super) fn resolve(text: &str) -> Body {
    let value = match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => number(text).unwrap_or_else(|| text.into()),
    };
    Body::Scalar { is_respelt: value.as_number().is_some_and(|number| number.to_string() != text), value }
}

fn number(text: &str) -> Option<Value> {
    let in_base = |prefix, base| u64::from_str_radix(text.strip_prefix(prefix)?, base).ok();
    if let Some(whole) = in_base("0x", 16).or(in_base("0o", 8)) {
        return Some(whole.into());
    }
    if let Ok(whole) = text.parse::<i64>() {
        return Some(whole.into());
    }
    // Rust also takes `inf` and `nan` for numbers.
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    // `3.0` may stand where a whole number must.
    Some(number.to_string().parse::<i64>().map_or(number.into(), Value::from))
}
