//! A job's log in bounded memory: how it began, and how it ends.

use mnemose_domain::executor::{LogTail, MAX_TAIL_BYTES};

const HEAD_BYTES: usize = 32 * 1024;
const END_BYTES: usize = 96 * 1024;

/// Takes only text whose secrets are masked.
#[derive(Default)]
pub struct Log {
    head: String,
    end: String,
    length: usize,
}

impl Log {
    pub fn add(&mut self, text: &str) {
        let line = format!("{}\n", text.trim_end());
        if self.length == self.head.len() {
            self.head += &line[..line.floor_char_boundary(HEAD_BYTES - self.head.len())];
        }
        self.length += line.len();
        self.end += &line;
        if self.end.len() > END_BYTES * 2 {
            self.end = last(&self.end, END_BYTES).into();
        }
    }

    pub fn tail(&self) -> LogTail {
        let text = last(&self.end, MAX_TAIL_BYTES);
        // GraphQL's integers are signed.
        let offset = i32::try_from(self.length - text.len()).unwrap_or(i32::MAX).unsigned_abs();
        LogTail { text: text.into(), offset }
    }

    pub fn text(&self) -> String {
        if self.length == self.end.len() {
            return shorten(&self.end, HEAD_BYTES + END_BYTES);
        }
        let end = last(&self.end, END_BYTES.min(self.length - self.head.len()));
        around_gap(&self.head, self.length - self.head.len() - end.len(), end)
    }
}

/// Keeps about `limit` bytes of masked text, from both of its ends, and says what is left out.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let (head, end) = (&text[..text.floor_char_boundary(limit / 2)], last(text, limit / 2));
    around_gap(head, text.len() - head.len() - end.len(), end)
}

fn around_gap(head: &str, gap: usize, end: &str) -> String {
    format!("{head}\n[… at least {gap} bytes cut …]\n{end}")
}

fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_keeps_both_ends_and_says_what_it_lost() {
        let mut log = Log::default();
        log.add("first");
        assert_eq!((log.text().as_str(), log.tail().offset), ("first\n", 0));
        (0..5000).for_each(|_| log.add(&"é".repeat(200)));
        log.add("last");
        let (text, tail) = (log.text(), log.tail());
        assert!(text.starts_with("first\n") && text.ends_with("last\n") && text.contains("bytes cut"));
        assert!(text.len() < HEAD_BYTES + END_BYTES + 64 && log.end.len() <= END_BYTES * 2);
        assert!(tail.text.len() <= MAX_TAIL_BYTES);
        assert_eq!(tail.offset as usize + tail.text.len(), 11 + 5000 * 401);
    }
}
