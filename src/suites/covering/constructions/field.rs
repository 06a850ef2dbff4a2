//! Arithmetic in a finite field, by tables.

use super::digits;

/// Keeps the tables small; such a field already gives 65,536 rows for pairs.
pub const MAX_ORDER: usize = 256;

pub struct Field {
    pub order: usize,
    sums: Vec<u8>,
    products: Vec<u8>,
    negatives: Vec<u8>,
}

impl Field {
    /// There is one only where `order` is a power of a prime.
    pub fn new(order: usize) -> Option<Self> {
        let prime = (2..=order).find(|&divisor| order.is_multiple_of(divisor))?;
        let degree = order.ilog(prime);
        if prime.pow(degree) != order || order > MAX_ORDER {
            return None;
        }
        // An element is a polynomial, with its coefficients as the digits of a number.
        let coefficients = |element| digits(element, (0..degree).map(|_| prime));
        let sum = |a: usize, b: usize| {
            let places = coefficients(a).into_iter().zip(coefficients(b)).rev();
            places.fold(0, |sum, (a, b)| sum * prime + (a + b) as usize % prime)
        };
        let table = |operation: &dyn Fn(usize, usize) -> usize| -> Vec<u8> {
            (0..order * order)
                .map(|at| operation(at / order, at % order) as u8)
                .collect()
        };
        // Tries each value for x^degree until the powers of x are all the elements but zero.
        let powers = (1..order).find_map(|top| {
            let times_x = |&a: &usize| {
                Some((0..a * prime / order).fold(a * prime % order, |a, _| sum(a, top)))
            };
            let powers: Vec<usize> = std::iter::successors(Some(1), times_x)
                .take(order)
                .collect();
            (powers[1..].iter().position(|&power| power == 1) == Some(order - 2)).then_some(powers)
        })?;
        let mut logarithms = vec![0; order];
        (0..order - 1).for_each(|exponent| logarithms[powers[exponent]] = exponent);
        let product = |a: usize, b: usize| match a * b {
            0 => 0,
            _ => powers[(logarithms[a] + logarithms[b]) % (order - 1)],
        };
        let negatives = (0..order).map(|a| product(a, prime - 1) as u8).collect();
        Some(Self {
            order,
            sums: table(&sum),
            products: table(&product),
            negatives,
        })
    }

    #[inline]
    pub fn add(&self, a: u8, b: u8) -> u8 {
        self.sums[usize::from(a) * self.order + usize::from(b)]
    }

    #[inline]
    pub fn multiply(&self, a: u8, b: u8) -> u8 {
        self.products[usize::from(a) * self.order + usize::from(b)]
    }

    #[inline]
    pub fn subtract(&self, a: u8, b: u8) -> u8 {
        self.add(a, self.negatives[usize::from(b)])
    }

    #[inline]
    pub fn dot(&self, a: &[u8], b: &[u8]) -> u8 {
        (0..a.len().min(b.len())).fold(0, |sum, at| self.add(sum, self.multiply(a[at], b[at])))
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn prime_powers_have_fields_and_other_orders_none() {
        let fields: Vec<Field> = (1..=27).filter_map(Field::new).collect();
        let orders: Vec<usize> = fields.iter().map(|field| field.order).collect();
        assert_eq!(
            orders,
            [2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 23, 25, 27]
        );
        for field in fields {
            let all = || 0..field.order as u8;
            assert!(
                all()
                    .skip(1)
                    .all(|a| all().map(|b| field.multiply(a, b)).all_unique())
            );
            for (a, b, c) in iproduct!(all(), all(), all()) {
                let spread = field.subtract(field.multiply(a, b), field.multiply(a, c));
                assert_eq!(field.multiply(a, field.subtract(b, c)), spread);
            }
        }
    }
}
