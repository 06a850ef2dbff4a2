use rand::SeedableRng;

use super::*;
use crate::suites::covering::generator::array_of;
use crate::suites::covering::tests::tuples;

#[test]
fn each_construction_covers_every_tuple_in_the_rows_that_its_formula_gives() {
    let cases: [(Construction, [usize; 3], usize); 6] = [
        (linear::array, [2, 7, 6], 49),
        (linear::array, [2, 20, 5], 2 * 20 + 5),
        (linear::array, [3, 9, 4], 2 * 60 + 4),
        (doubling::array, [3, 8, 3], 27 + 2 * 9),
        (symmetry::array, [2, 8, 5], 8 * 4 + 1),
        (symmetry::array, [3, 6, 3], 5 * 6 + 3),
    ];
    for (build, [strength, columns, values], size) in cases {
        let (shape, effort) = (
            Shape {
                strength,
                columns,
                values,
            },
            Effort {
                steps: 4_000_000,
                patience: 4_000_000,
            },
        );
        let array = build(
            shape,
            size + 1,
            effort,
            array_of,
            &mut ChaCha8Rng::seed_from_u64(1),
        )
        .unwrap_or_default();
        let mut held = tuples(&array, strength, |_, _| false);
        held.retain(|tuple| tuple.iter().all(|cell| (cell.1 as usize) < values));
        let all = shape.sets() as usize * values.pow(strength as u32);
        assert_eq!(
            (array.len(), held.len()),
            (size, all),
            "{columns} columns of {values}"
        );
    }
}
