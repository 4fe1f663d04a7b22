//! A map of bounded size that forgets what has not been used lately.

use std::{collections::HashMap, hash::Hash, mem};

/// It holds at most twice `GENERATION` entries, and at least the last `GENERATION` that were used.
pub(crate) struct Recent<Key, Value, const GENERATION: usize = 4_096> {
    young: HashMap<Key, Value>,
    old: HashMap<Key, Value>,
}

impl<Key, Value, const GENERATION: usize> Default for Recent<Key, Value, GENERATION> {
    fn default() -> Self {
        Self { young: HashMap::new(), old: HashMap::new() }
    }
}

impl<Key: Hash + Eq, Value, const GENERATION: usize> Recent<Key, Value, GENERATION> {
    pub fn get(&mut self, key: &Key) -> Option<&mut Value> {
        if let Some((key, value)) = self.old.remove_entry(key) {
            self.insert(key, value);
        }
        self.young.get_mut(key)
    }

    pub fn insert(&mut self, key: Key, value: Value) {
        self.remove(&key);
        if self.young.len() >= GENERATION {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(key, value);
    }

    pub fn remove(&mut self, key: &Key) {
        self.young.remove(key);
        self.old.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_of_new_keys_neither_grows_the_map_nor_displaces_a_key_in_use() {
        const GENERATION: usize = 8;
        let mut recent = Recent::<_, _, GENERATION>::default();
        recent.insert(0, "in use");
        for key in 1..5 * GENERATION {
            recent.insert(key, "passing");
            assert!(recent.young.len() + recent.old.len() <= 2 * GENERATION);
            if key % (GENERATION - 1) == 0 {
                assert_eq!(recent.get(&0).copied(), Some("in use"));
            }
        }
        assert_eq!(recent.get(&1), None);
    }
}
