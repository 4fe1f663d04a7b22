//! What the API answered, as a table for people or as JSON for programs.

use console::{Alignment, measure_text_width, pad_str, style};
use serde_json::Value;

use super::{inert, print, print_json};

/// Shows one object, or an array of them, with the fields that `selection` names.
pub fn show(answer: &Value, selection: &str, as_json: bool) {
    match answer {
        _ if as_json => print_json(answer),
        Value::Array(rows) => print(render(rows, selection)),
        row => print(render(std::slice::from_ref(row), selection)),
    }
}

pub fn render(rows: &[Value], selection: &str) -> String {
    let fields: Vec<_> = selection.split_whitespace().collect();
    let mut lines =
        vec![fields.iter().map(|field| style(heading(field)).bold().to_string()).collect::<Vec<_>>()];
    lines.extend(rows.iter().map(|row| fields.iter().map(|field| cell(&row[field])).collect()));
    let widths: Vec<_> = (0..fields.len())
        .map(|column| lines.iter().map(|line| measure_text_width(&line[column])).max().unwrap_or(0))
        .collect();
    let padded = |line: &Vec<String>| {
        let cells: Vec<_> = line
            .iter()
            .zip(&widths)
            .map(|(text, &width)| pad_str(text, width, Alignment::Left, None))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    lines.iter().map(padded).collect::<Vec<_>>().join("\n")
}

fn heading(field: &str) -> String {
    field
        .chars()
        .flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_uppercase()))
        .collect()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => inert(text).replace(['\n', '\t'], " "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn columns_line_up_whatever_the_text() {
        console::set_colors_enabled(false);
        let rows = [
            json!({ "name": "中文\u{1b}", "expiresAt": null }),
            json!({ "name": "a\nb", "expiresAt": true }),
        ];
        insta::assert_snapshot!(render(&rows, "name expiresAt"), @r"
        NAME        EXPIRES AT
        中文\u{1b}  -
        a b         true
        ");
    }
}
