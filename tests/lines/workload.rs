// Iterators and collections, nearly all of which an optimising compiler inlines.
use std::collections::{BTreeMap, HashMap};

fn scramble(state: u64) -> u64 {
    (state ^ (state >> 29)).wrapping_mul(0x2545_f491_4f6c_dd1d)
}

fn settle(round: u64) -> u64 {
    let mut amounts: Vec<u64> = (1..40_000).map(|i| scramble(i + round) >> 40).collect();
    let mut totals: HashMap<String, u64> = HashMap::new();
    for amount in &amounts {
        *totals.entry(format!("c{}", amount % 3000)).or_default() += amount;
    }
    amounts.sort_unstable();
    let ranks: BTreeMap<u64, usize> = amounts.iter().copied().zip(0..).collect();
    let found: usize = amounts.iter().filter_map(|amount| ranks.get(amount)).sum();
    totals.values().filter(|total| *total % 2 == 1).sum::<u64>() + found as u64
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).map_or(1, |text| text.parse().unwrap());
    println!("{}", (0..rounds).map(settle).fold(0, u64::wrapping_add));
}
