//! The count and digest of a set of rows, whatever their order.

use std::collections::BTreeMap;

use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tally {
    pub count: u64,
    /// The sum of the rows' SHA-256 digests, modulo 2^256.
    #[serde(with = "hex")]
    digest: [u8; 32],
}

/// By the name of the table or store.
pub(crate) type Tallies = BTreeMap<String, Tally>;

impl Tally {
    pub fn add(&mut self, row: &[ValueRef<'_>]) {
        let mut hasher = Sha256::new();
        encode(row, |bytes| hasher.update(bytes));
        let mut carry = false;
        for (sum, byte) in self.digest.iter_mut().zip(hasher.finalize()).rev() {
            (*sum, carry) = sum.carrying_add(byte, carry);
        }
        self.count += 1;
    }
}

/// Two rows have the same encoding only if their values have the same types and bits.
pub(crate) fn encode(row: &[ValueRef<'_>], mut write: impl FnMut(&[u8])) {
    for value in row {
        let (tag, number, bytes): (u8, u64, &[u8]) = match *value {
            ValueRef::Null => (b'n', 0, &[]),
            ValueRef::Integer(integer) => (b'i', integer.cast_unsigned(), &[]),
            ValueRef::Real(real) => (b'r', real.to_bits(), &[]),
            ValueRef::Text(bytes) => (b't', bytes.len() as u64, bytes),
            ValueRef::Blob(bytes) => (b'b', bytes.len() as u64, bytes),
        };
        write(&[tag]);
        write(&number.to_be_bytes());
        write(bytes);
    }
}

/// Describes the first way in which what was found is not what was expected.
pub(crate) fn difference(expected: &Tallies, found: &Tallies) -> Option<String> {
    let name = expected.keys().chain(found.keys()).find(|name| expected.get(*name) != found.get(*name))?;
    Some(match (expected.get(name), found.get(name)) {
        (Some(expected), Some(found)) if expected.count == found.count => {
            format!("the contents of {name} do not match their digest")
        }
        (Some(expected), Some(found)) => {
            format!("{name} has {} entries instead of {}", found.count, expected.count)
        }
        (Some(_), None) => format!("{name} is missing"),
        (None, _) => format!("{name} does not belong there"),
    })
}
