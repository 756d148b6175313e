//! Changes to a model that keep its JSON well formed. Changes to bytes seldom do.

use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

/// Changes one value, or one size wherever it occurs.
pub fn mutate(model: &mut Value, random: &mut impl RngExt) {
    if random.random_ratio(1, 4) {
        let (from, to) = (random.random_range(1..30), random.random_range(0..4));
        return resize(model, from, to);
    }
    let mut node = model;
    while !random.random_ratio(1, 12) && children(node).count() > 0 {
        let position = random.random_range(0..children(node).count());
        node = children(node).nth(position).unwrap();
    }
    match node {
        Value::Array(items) if !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| random.random_range(0..items.len()));
            match random.random_range(0..4) {
                0 => items.truncate(a),
                1 => items.push(items[a].clone()),
                2 => items.swap(a, b),
                _ => drop(items.remove(a)),
            }
        }
        Value::Bool(flag) => *flag ^= true,
        Value::Number(number) if number.is_f64() => {
            let extremes = [0.0, -1.0, 5e-324, 1e-200, 1e200, f64::MAX, f64::MIN];
            *node = json!(extremes.choose(random));
        }
        Value::Number(_) => {
            let extremes = [i32::MAX as u64, u32::MAX.into(), 1 << 63, u64::MAX];
            let small = [0, 1, 2, 3, random.random_range(0..40)];
            *node = json!([&extremes[..], &small].concat().choose(random));
        }
        _ => *node = json!([json!(null), json!([]), json!(""), json!(0)].choose(random)),
    }
}

/// Gives the lists of length `from`, and the numbers that may count them, the size `to`.
fn resize(node: &mut Value, from: usize, to: usize) {
    match node {
        Value::Array(items) if items.len() == from => items.resize(to, items[0].clone()),
        _ if *node == from => *node = json!(to),
        _ => {}
    }
    children(node).for_each(|child| resize(child, from, to));
}

fn children(node: &mut Value) -> Box<dyn Iterator<Item = &mut Value> + '_> {
    match node {
        Value::Array(items) => Box::new(items.iter_mut()),
        Value::Object(fields) => Box::new(fields.values_mut()),
        _ => Box::new(std::iter::empty()),
    }
}
