//! C's `%g`, which LIBSVM's lines use and people read easily.

/// `value` to `digits` significant digits, as `printf("%.*g", digits, value)` writes it.
pub fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    let trim = |number: &str| match number.contains('.') {
        true => number
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        false => number.to_owned(),
    };
    let (exponent, digits) = (exponent.parse().unwrap_or(0), digits as i32);
    if (-4..digits).contains(&exponent) {
        trim(&format!("{value:.*}", (digits - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", trim(mantissa))
    }
}

/// `value` as `%g` writes it, to six digits.
pub fn brief(value: f64) -> String {
    general(value, 6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_in_c() {
        for (value, printed) in [
            (0.0, "0"),
            (100.0, "100"),
            (66.925, "66.925"),
            (-0.000_123_456_78, "-0.000123457"),
            (0.000_012_5, "1.25e-05"),
            (999_999.5, "1e+06"),
            (1e100, "1e+100"),
            (f64::NAN, "nan"),
        ] {
            assert_eq!(brief(value), printed);
        }
        assert_eq!(general(0.1, 17), "0.10000000000000001");
    }
}
