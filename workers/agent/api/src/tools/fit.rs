//! Shortens JSON to fit a model's context. Every cut is marked where it is made.

use serde_json::{Map, Value};

/// The most bytes of one text and items of one list, from the mildest cut to the harshest.
const CUTS: [(usize, usize); 6] = [(16_000, 200), (4_000, 100), (1_000, 50), (400, 20), (150, 8), (60, 3)];
/// An object with no more keys than this is a record, and keeps them all.
const RECORD_KEYS: usize = 24;
const SHORT_BYTES: usize = 130;
const LEFT_OUT: &str = "[left out for its size]";

pub(super) fn fit(value: Value, max_bytes: usize) -> Value {
    let fits = |value: &Value| value.to_string().len() <= max_bytes;
    if fits(&value) {
        return value;
    }
    let mut shorter = CUTS.into_iter().map(|(bytes, items)| cut(&value, bytes, items));
    shorter.find(fits).or_else(|| outline(&value).filter(fits)).unwrap_or_else(|| LEFT_OUT.into())
}

/// Only an object's own short fields, which is enough to say which thing it is.
fn outline(value: &Value) -> Option<Value> {
    let brief =
        |field: &Value| if field.to_string().len() > SHORT_BYTES { LEFT_OUT.into() } else { field.clone() };
    Some(value.as_object()?.iter().map(|(key, field)| (key.clone(), brief(field))).collect())
}

fn cut(value: &Value, bytes: usize, items: usize) -> Value {
    let mark = |all: usize, kept: usize| (all > kept).then(|| format!("[{} more left out]", all - kept));
    match value {
        // A log's end matters as much as a diff's beginning.
        Value::String(text) if text.len() > bytes => {
            let (head, tail) =
                (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
            format!("{}[{} bytes left out]{}", &text[..head], tail - head, &text[tail..]).into()
        }
        Value::Array(all) => {
            let kept = all.iter().take(items).map(|item| cut(item, bytes, items));
            kept.chain(mark(all.len(), items).map(Value::from)).collect()
        }
        Value::Object(all) => {
            let keys = items.max(RECORD_KEYS);
            let kept = all.iter().take(keys).map(|(key, field)| (key.clone(), cut(field, bytes, items)));
            kept.chain(mark(all.len(), keys).map(|mark| (mark, Value::Null))).collect::<Map<_, _>>().into()
        }
        other => other.clone(),
    }
}
