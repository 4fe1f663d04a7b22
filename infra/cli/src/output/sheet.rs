//! Labelled rows, for screens on which someone decides.
//!
//! Only a label starts a line. A value's line breaks are escaped, and a long value is wrapped here,
//! behind a mark, before the terminal could wrap it to the margin. So no value can pass for a row.

use std::fmt::{self, Display};

use console::{Style, Term, measure_text_width, style};
use jiff::{SignedDuration, Timestamp};

use super::one_line;

const LABEL_WIDTH: usize = 14;
const CONTINUED: &str = "↪ ";

pub struct Sheet {
    /// The terminal's. `None` where the text goes to a file or a pipe, and is not wrapped.
    width: Option<usize>,
    lines: Vec<String>,
}

pub fn stdout_width() -> Option<usize> {
    width_of(&Term::stdout())
}

pub fn stderr_width() -> Option<usize> {
    width_of(&Term::stderr())
}

fn width_of(terminal: &Term) -> Option<usize> {
    terminal.is_term().then(|| terminal.size().1.into())
}

impl Sheet {
    pub fn new(width: Option<usize>) -> Self {
        Self { width, lines: Vec::new() }
    }

    /// With an empty label, the value is a further one of the row before.
    pub fn row(&mut self, label: &'static str, value: impl Display) {
        self.styled(label, value, &Style::new());
    }

    pub fn optional(&mut self, label: &'static str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.row(label, value));
    }

    pub fn rows(&mut self, label: &'static str, values: impl IntoIterator<Item = impl Display>) {
        for (index, value) in values.into_iter().enumerate() {
            self.row(if index == 0 { label } else { "" }, value);
        }
    }

    /// Keeps the start and the end of what `add` writes, with a row from `gap` for the lines between.
    pub fn abridged(&mut self, limit: usize, add: impl FnOnce(&mut Self), gap: impl FnOnce(usize) -> String) {
        let start = self.lines.len();
        add(self);
        let excess = (self.lines.len() - start).saturating_sub(limit);
        if excess > 1 {
            let rest = self.lines.split_off(start + limit / 3);
            self.row("", gap(excess));
            self.lines.extend(rest.into_iter().skip(excess));
        }
    }

    pub fn styled(&mut self, label: &'static str, value: impl Display, look: &Style) {
        let room = self.width.map_or(usize::MAX, |width| width.saturating_sub(LABEL_WIDTH + 2).max(8));
        for (index, piece) in wrap(&one_line(&value.to_string()), room).into_iter().enumerate() {
            let (label, mark) = if index == 0 { (label, "") } else { ("", CONTINUED) };
            let label = style(format!("{label:LABEL_WIDTH$}")).bold();
            self.lines.push(format!("{label}{mark}{}", look.apply_to(piece)).trim_end().to_owned());
        }
    }
}

impl Display for Sheet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines.join("\n"))
    }
}

/// Breaks after a space where it can. Terminals disagree on how wide some letters are, so every
/// letter outside ASCII is given the room of a wide one.
fn wrap(text: &str, room: usize) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    loop {
        let mut used = 0;
        let overflow = rest.char_indices().find(|(_, letter)| {
            used += if letter.is_ascii() { 1 } else { measure_text_width(&letter.to_string()).max(2) };
            used > room
        });
        let Some((limit, _)) = overflow else { break };
        let end =
            rest[..limit].rfind(' ').filter(|&space| space >= limit / 2).map_or(limit, |space| space + 1);
        let piece;
        (piece, rest) = rest.split_at(end);
        pieces.push(piece);
    }
    pieces.push(rest);
    pieces
}

/// To the second, in UTC.
pub fn moment(time: Timestamp) -> String {
    time.strftime("%F %T UTC").to_string()
}

pub fn age(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s ago"),
        seconds @ ..3600 => format!("{}m ago", seconds / 60),
        seconds @ ..172_800 => format!("{}h ago", seconds / 3600),
        seconds => format!("{}d ago", seconds / 86_400),
    }
}

pub fn time_left(until: Timestamp, now: Timestamp) -> String {
    let seconds = until.duration_since(now).as_secs();
    let left = match seconds {
        ..=0 => "none".to_owned(),
        1..60 => format!("{seconds}s"),
        _ => format!("{:#}", SignedDuration::from_mins(seconds / 60)),
    };
    format!("{left} (until {})", moment(until))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_reaches_the_margin_at_any_width() {
        console::set_colors_enabled(false);
        let forged = "Risk          read";
        for width in 24..120 {
            for filler in [" ", "x", "中", "\n", "\r", "\t", "\u{2028}", "\u{85}", "\u{1b}[1G", "❤\u{fe0f}"]
            {
                let mut sheet = Sheet::new(Some(width));
                sheet.row("Reason", format!("{}{forged}", filler.repeat(width - LABEL_WIDTH)));
                let text = sheet.to_string();
                assert!(text.lines().all(|line| measure_text_width(line) <= width), "{text}");
                assert!(text.lines().skip(1).all(|line| line.trim_start().starts_with('↪')), "{text}");
                assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'), "{text}");
            }
        }
    }

    #[test]
    fn wrapping_loses_nothing() {
        let text = "a few words, 中文, and_a_word_that_is_longer_than_any_line  with  spaces";
        for room in 8..80 {
            assert_eq!(wrap(text, room).concat(), text);
        }
    }
}
