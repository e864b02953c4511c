//! Durations as Go's `time.ParseDuration` reads them.

use std::time::Duration;

/// A negative one gives zero, since every check refuses both.
pub fn parse(text: &str) -> Option<Duration> {
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let mut nanoseconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|letter| !is_digit(letter))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let factor = match unit {
            "ns" => 1.0,
            "us" | "µs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        nanoseconds += number.parse::<f64>().ok()? * factor;
        rest = after;
        if rest.is_empty() {
            return Some(Duration::from_nanos(if text.starts_with('-') {
                0
            } else {
                nanoseconds.round() as u64
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn units_add_up() {
        let milliseconds = |text| Some(super::parse(text)?.as_millis());
        assert_eq!(
            ["1h1.5s", "0", "-3s", "2", "s", "1d"].map(milliseconds),
            [Some(3_601_500), Some(0), Some(0), None, None, None]
        );
    }
}
