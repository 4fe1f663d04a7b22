//! The names of the operations' tools.
//!
//! Clients take letters, digits, `_` and `-`, and 60 to 64 characters with their own prefix.

use mnemose_domain::digest::Digest;

const MAX_CHARS: usize = 48;
const DIGEST_CHARS: usize = 12;

/// In the same order. No fixed tool begins with `run_`, and no operation with `_`, so the names that
/// need a digest cannot be taken by any other.
pub(super) fn of_operations(operations: &[&str]) -> Vec<String> {
    let stems: Vec<_> = operations.iter().map(|name| name.replace('.', "_")).collect();
    let name = |(stem, operation): (&String, &&str)| {
        let plain = format!("run_{stem}");
        if plain.len() <= MAX_CHARS && stems.iter().filter(|other| *other == stem).count() == 1 {
            return plain;
        }
        let start: String = format!("run__{stem}").chars().take(MAX_CHARS - DIGEST_CHARS - 1).collect();
        format!("{start}_{:.DIGEST_CHARS$}", Digest::of(operation).as_str())
    };
    stems.iter().zip(operations).map(name).collect()
}
