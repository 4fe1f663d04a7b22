//! Lists, a page at a time.

use mnemose_store::{Page, Paging, Refusal};
use serde_json::{Value, json};

use super::{arguments::Arguments, fit::fit};

const DEFAULT_ITEMS: u8 = 10;
const MAX_ITEMS: u8 = 50;
const MAX_BYTES: usize = 40 * 1024;

/// Adds the arguments that turn the pages to a tool's own.
pub(super) fn with_paging(mut properties: Value) -> Value {
    properties["limit"] = json!({
        "type": "integer", "minimum": 1, "maximum": MAX_ITEMS, "default": DEFAULT_ITEMS,
        "description": "How many to give. The fewer, the less of each is cut.",
    });
    properties["after"] = json!({ "type": "string", "description": "The `nextPage` of the page before." });
    properties
}

pub(super) fn paging(arguments: &Arguments) -> Result<Paging, Refusal> {
    let limit = arguments.count("limit", DEFAULT_ITEMS, MAX_ITEMS)?;
    Paging::new(limit.into(), arguments.optional("after")?)
        .ok_or_else(|| Refusal::Invalid("`limit` is out of range".into()))
}

/// Each item is shortened by itself, since the cursor would skip one that was dropped.
pub(super) fn show<T>(list: &str, page: Page<T>, describe: impl Fn(T) -> Value) -> Value {
    let share = share(&page);
    let items: Vec<_> = page.items.into_iter().map(|item| fit(describe(item), share)).collect();
    let is_inconclusive = items.is_empty() && page.has_more;
    let mut shown = json!({ list: items, "nextPage": page.end_cursor.filter(|_| page.has_more) });
    if is_inconclusive {
        shown["note"] =
            "Older ones have not been searched yet, and may match. Pass `nextPage` as `after`.".into();
    }
    shown
}

/// How many bytes each item may take.
pub(super) fn share<T>(page: &Page<T>) -> usize {
    MAX_BYTES / page.items.len().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_page_says_whether_the_search_is_over() {
        let page = |has_more| Page::<Value> { items: Vec::new(), end_cursor: Some("c".into()), has_more };
        assert_eq!(
            [true, false].map(|more| show("all", page(more), |item| item)["note"].is_string()),
            [true, false]
        );
    }
}
