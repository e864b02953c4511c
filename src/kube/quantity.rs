//! Kubernetes quantities, exactly. Floating point would call `0.1Gi` and `107374182400m` different.

/// The amount in thousandths, rounded up as the API server stores it. `None` if the text is no
/// quantity, or one far too large for any cluster.
pub fn thousandths(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number_length =
        unsigned.find(|character: char| !character.is_ascii_digit() && character != '.');
    let (number, suffix) = unsigned.split_at(number_length.unwrap_or(unsigned.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let (twos, tens) = scale(suffix)?;
    let digits = format!("0{whole}{fraction}")
        .parse::<u128>()
        .ok()?
        .checked_mul(1 << twos)?;
    let tens = i64::from(tens) + 3 - i64::try_from(fraction.len()).ok()?;
    let power = u32::try_from(tens.abs())
        .ok()
        .and_then(|tens| 10_u128.checked_pow(tens));
    let amount = match power {
        _ if digits == 0 => 0,
        Some(power) if tens < 0 => digits.div_ceil(power),
        None if tens < 0 => 1,
        power => digits.checked_mul(power?)?,
    };
    i128::try_from(amount).ok().map(|amount| {
        if text.starts_with('-') {
            -amount
        } else {
            amount
        }
    })
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .into_iter()
        .zip((10..).step_by(10))
        .map(|(name, twos)| (name, (twos, 0)));
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .into_iter()
        .zip((-9..).step_by(3));
    let named = binary
        .chain(decimal.map(|(name, tens)| (name, (0, tens))))
        .find(|(name, _)| *name == suffix);
    named
        .map(|(_, scale)| scale)
        .or_else(|| Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::thousandths;

    #[test]
    fn spellings_of_one_amount_agree() {
        for (one, other) in [
            ("2000m", "2"),
            ("1.5Gi", "1536Mi"),
            ("0.1Gi", "107374182400m"),
            ("1e3", "1k"),
            ("1E", "1E18"),
            (".5", "+500m"),
            ("100.5m", "101m"),
            ("1e-999999999", "1m"),
        ] {
            assert!(thousandths(one).is_some(), "{one}");
            assert_eq!(thousandths(one), thousandths(other), "{one}");
        }
        assert_eq!(thousandths("1G"), Some(1_000_000_000_000));
        assert_eq!(thousandths("1Gi"), Some(1_073_741_824_000));
    }

    #[test]
    fn other_text_is_no_quantity() {
        for text in [
            "",
            ".",
            "Gi",
            "1gb",
            "1K",
            "1 Gi",
            "1.2.3",
            "1e",
            "1e999999999",
            "${CPU}",
        ] {
            assert_eq!(thousandths(text), None, "{text}");
        }
    }
}
