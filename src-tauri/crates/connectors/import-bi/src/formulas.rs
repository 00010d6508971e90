//! Follows calculated fields through one another, down to the stored ones.

use std::{collections::HashSet, hash::Hash};

use crate::limits;

/// `start` and all that it depends on, at any depth and whatever the cycles.
/// None when there is more than the limit allows.
pub fn closure<K: Clone + Eq + Hash, I: IntoIterator<Item = K>>(
    start: K,
    uses: impl Fn(&K) -> I,
) -> Option<Vec<K>> {
    let mut seen = HashSet::from([start.clone()]);
    let (mut found, mut next) = (vec![start], 0);
    while let Some(field) = found.get(next) {
        let used = uses(field);
        found.extend(used.into_iter().filter(|used| seen.insert(used.clone())));
        if found.len() > limits::FIELDS_FOLLOWED {
            return None;
        }
        next += 1;
    }
    Some(found)
}
