//! The two innermost loops of the text formats, which look at eight bytes at a time.
//!
//! Cells are so short that a library call, or one mispredicted branch, costs as much as the work.
//! Whatever is not the common case is left to `memchr` and `fast_float2`.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOPS: u64 = ONES * 0x80;

/// Ten to each power that fits.
const TENS: [u64; 20] = {
    let (mut tens, mut power) = ([1; 20], 1);
    while power < tens.len() {
        tens[power] = 10 * tens[power - 1];
        power += 1;
    }
    tens
};

/// For each k, `(m, e)` with m = ⌊2^(63 + e) / 10^k⌋ and m's top bit set.
const RECIPROCALS: [(u64, u32); 28] = {
    let (mut table, mut k) = ([(0, 0); 28], 0);
    while k < table.len() {
        let five = 5_u128.pow(k as u32);
        let bits = five.next_power_of_two().ilog2();
        table[k] = (((1 << (63 + bits)) / five) as u64, bits + k as u32);
        k += 1;
    }
    table
};

/// The position of the first of `bytes` in `text`.
#[inline(always)]
pub fn find(bytes: [u8; 3], text: &[u8]) -> Option<usize> {
    if let Some(window) = text.first_chunk::<24>() {
        for at in [0, 8, 16] {
            let word = word(window, at);
            let zeros = |byte: u8| {
                let difference = word ^ (ONES * u64::from(byte));
                difference.wrapping_sub(ONES) & !difference
            };
            let found = (zeros(bytes[0]) | zeros(bytes[1]) | zeros(bytes[2])) & TOPS;
            if found != 0 {
                return Some(at + found.trailing_zeros() as usize / 8);
            }
        }
    }
    memchr::memchr3(bytes[0], bytes[1], bytes[2], text)
}

/// The finite number that `text` starts with, correctly rounded, and its length.
#[inline(always)]
pub fn number(text: &[u8]) -> Option<(f64, usize)> {
    common_number(text, b'.').or_else(|| any_number(text))
}

#[inline(never)]
fn any_number(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok().filter(|&(value, _)| f64::is_finite(value))
}

/// Like [`number`] with the decimal `mark`, but it may give up on a valid one: one with eight digits
/// before the mark or twenty in all, a far exponent, or a place near the end of the text.
#[inline(always)]
pub fn common_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let window = text.first_chunk::<48>()?;
    let negative = window[0] == b'-';
    let (mut digits, count) = leading_digits(word(window, negative.into()));
    if count == 0 || count == 8 {
        return None;
    }
    let mut end = usize::from(negative) + count;
    let mut places = 0;
    if window[end] == mark {
        let (first, count) = leading_digits(word(window, end + 1));
        (digits, places) = (digits * TENS[count] + first, count);
        if count == 8 {
            let (second, count) = leading_digits(word(window, end + 9));
            let third = std::hint::select_unpredictable(count == 8, word(window, end + 17), 0);
            let (third, rest) = leading_digits(third);
            if rest == 8 || digits >= TENS[19 - count - rest] {
                return None;
            }
            digits = (digits * TENS[count] + second) * TENS[rest] + third;
            places += count + rest;
        }
        end += 1 + places;
    }
    if window[end] | 0x20 == b'e' {
        let (exponent, count) = leading_digits(word(window, end + 2));
        places = match window[end + 1] {
            _ if count == 0 || count == 8 => return None,
            b'-' => places + exponent as usize,
            b'+' => places.checked_sub(exponent as usize)?,
            _ => return None,
        };
        end += 2 + count;
    }
    let magnitude = if places == 0 { digits as f64 } else { scale(digits, places)? };
    Some((f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), end))
}

/// The `f64` nearest to `digits` / 10^`places`, unless that is too close to call (Eisel and Lemire).
#[inline(always)]
fn scale(digits: u64, places: usize) -> Option<f64> {
    let &(reciprocal, exponent) = RECIPROCALS.get(places)?;
    let shift = digits.leading_zeros() % 64;
    let product = ((u128::from(digits << shift) * u128::from(reciprocal)) >> 64) as u64;
    let extra = 1 - (product >> 63) as u32;
    // Two truncations and this shift leave the product short by less than 4. That changes which way
    // its last 11 bits round only when they are at or just under a half.
    let product = product << extra;
    if (0x3fc..=0x400).contains(&(product & 0x7ff)) {
        return None;
    }
    // The leading 1 of the 53 bits adds one to the exponent's field, and so may a carry.
    let field = u64::from(1022 + 64 - shift - extra - exponent) << 52;
    let bits = field + (product >> 11) + (product >> 10 & 1);
    Some(f64::from_bits(std::hint::select_unpredictable(digits == 0, 0, bits)))
}

#[inline(always)]
fn word<const N: usize>(window: &[u8; N], at: usize) -> u64 {
    window[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
}

/// The value and the count of the digits that eight bytes start with.
#[inline(always)]
fn leading_digits(word: u64) -> (u64, usize) {
    let values = word ^ (ONES * u64::from(b'0'));
    let count = ((values.wrapping_add(ONES * 0x76) | values) & TOPS).trailing_zeros() / 8;
    let singles = values.unbounded_shl(64 - 8 * count);
    let pairs = singles.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks one number against the standard library, and says whether it took the quick way.
    fn agrees(text: &str) -> bool {
        let padded = format!("{text},{:48}", "");
        let (value, length) = number(padded.as_bytes()).expect(text);
        let wanted: f64 = text.parse().unwrap();
        assert_eq!((value.to_bits(), length), (wanted.to_bits(), text.len()), "{text}");
        common_number(padded.as_bytes(), b'.').is_some()
    }

    #[test]
    fn numbers_of_every_shape_round_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut quick = 0;
        for _ in 0..300_000 {
            let mut digits = |most| {
                let highest = random.choice(['0', '1', '9', '9']).unwrap();
                (0..random.usize(1..=most)).map(|_| random.char('0'..=highest)).collect::<String>()
            };
            let (whole, fraction, exponent) = (digits(9), digits(26), digits(2));
            let sign = random.choice(["", "-"]).unwrap();
            let text = match random.u8(..8) {
                0 => format!("{sign}{whole}"),
                1 => format!("{sign}{whole}.{fraction}e-{exponent}"),
                2 => format!("{sign}{whole}.{fraction}E+{exponent}"),
                3 => format!("{sign}{whole}.e{exponent}"),
                _ => format!("{sign}{whole}.{fraction}"),
            };
            quick += usize::from(agrees(&text));
        }
        assert!(quick > 100_000, "{quick}");
    }

    #[test]
    fn numbers_at_and_beside_a_tie_round_correctly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            // An odd number of 54 bits, over a power of two, lies midway between two floats.
            let halvings = random.u32(0..28);
            let odd = u128::from(random.u64(1 << 53..1 << 54) | 1);
            let scaled = (odd * 5_u128.pow(halvings)).to_string();
            let tie: u64 = scaled[..scaled.len().min(19)].parse().unwrap();
            let exponent = scaled.len() as i32 - 1 - halvings as i32;
            for near in tie - 2..=tie + 2 {
                let near = near.to_string();
                agrees(&format!("{}.{}e{exponent:+}", &near[..1], &near[1..]));
            }
        }
    }

    #[test]
    fn the_first_wanted_byte_is_found() {
        for at in 0..40 {
            let mut text = "é-".repeat(14).into_bytes();
            text[at..at + 2].copy_from_slice(b"\n,");
            assert_eq!(find(*b",\n\r", &text), Some(at));
            assert_eq!(find(*b",\n\r", &text[..at]), None);
        }
    }
}
