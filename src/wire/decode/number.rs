//! Numbers as people write them: with a decimal point or comma, and with separators of thousands.

use std::borrow::Cow;

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Point,
    Comma,
    /// The format suggests a point but no cell confirms it, so `1,234` could be either.
    LikelyPoint,
    /// Both `1,234` and `1.234` could be either.
    Unknown,
}

/// What a cell is, taken as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Number(f64),
    Ambiguous,
    Word,
}

impl Notation {
    /// The quick way, for a finite number that has no separator of thousands.
    #[inline]
    pub fn plain(self, text: &[u8]) -> Option<f64> {
        text.first().filter(|byte| matches!(byte, b'+'..=b'9'))?;
        let value: f64 = if matches!(self, Self::Point | Self::LikelyPoint) {
            fast_float2::parse(text).ok()?
        } else {
            let mut buffer = [0; 32];
            let respelt = buffer.get_mut(..text.len())?;
            for (to, &from) in respelt.iter_mut().zip(text) {
                *to = match from {
                    b',' if self == Self::Comma => b'.',
                    b'.' => return None,
                    other => other,
                };
            }
            fast_float2::parse(respelt).ok()?
        };
        value.is_finite().then_some(value)
    }

    pub fn read(self, text: &str) -> Reading {
        if let Some(value) = self.plain(text.as_bytes()) {
            return Reading::Number(value);
        }
        let value = match (self, with_mark(text, '.'), with_mark(text, ',')) {
            (Self::Point, point, _) => point,
            (Self::Comma, _, comma) => comma,
            (_, Some(point), Some(comma)) if point != comma => return Reading::Ambiguous,
            (Self::LikelyPoint, point, _) => point,
            (Self::Unknown, point, comma) => point.or(comma),
        };
        value.map_or(Reading::Word, Reading::Number)
    }

    /// The notation that a cell proves, if it is a number in only one.
    pub fn shown_by(text: &str) -> Option<Self> {
        match (with_mark(text, '.'), with_mark(text, ',')) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// One spelling for what writers spell differently: `3.0`, `3e+00`, `2,5`. Anything else stays,
    /// since the codes `007` and `7`, or the versions `3.1` and `3.10`, are different levels.
    pub fn respell(self, text: &str) -> Cow<'_, str> {
        let Some(value) = self.plain(text.as_bytes()) else { return text.into() };
        if ["e+", "e-", "E+", "E-"].iter().any(|exponent| text.contains(exponent)) {
            return value.to_string().into();
        }
        match text.split_once(['.', ',']) {
            Some((whole, "0")) if !whole.is_empty() => whole.into(),
            Some(_) => text.replace(',', ".").into(),
            None => text.into(),
        }
    }
}

/// Reads `text` as a number with the decimal `mark`. It may be infinite.
fn with_mark(text: &str, mark: char) -> Option<f64> {
    let is_separator = |c| c != mark && ".,'’ \u{a0}\u{202f}".contains(c);
    let (sign, unsigned) = text.strip_prefix(['-', '−']).map_or((1.0, text), |rest| (-1.0, rest));
    let (whole, fraction) = unsigned.split_at(unsigned.find(mark).unwrap_or(unsigned.len()));
    if unsigned.starts_with('-') || fraction.contains(is_separator) {
        return None;
    }
    if let Some(separator) = whole.chars().find(|&c| is_separator(c)) {
        let (first, rest) = whole.split_once(separator)?;
        let mut groups = rest.rsplit(separator);
        let digits = |group: &str, least| {
            (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
        };
        // Groups of two are India's lakhs and crores.
        let grouped = digits(first, 1)
            && !first.starts_with('0')
            && digits(groups.next()?, 3)
            && groups.all(|group| digits(group, if separator == ',' { 2 } else { 3 }));
        if !grouped {
            return None;
        }
    }
    let kept = unsigned.chars().filter(|&c| !is_separator(c));
    let plain: String = kept.map(|c| if c == mark { '.' } else { c }).collect();
    fast_float2::parse::<f64, _>(plain).ok().filter(|value| !value.is_nan()).map(|v| sign * v)
}

/// Whether a word is a number in fancy dress, such as `$1,200`, `12%`, `(4.5)` or `1,5`.
pub fn is_dressed(text: &str) -> bool {
    let dress = |c: char| c.is_whitespace() || "$€£¥₹%()+-−–".contains(c);
    let bare = text.trim_matches(dress);
    bare.contains(char::is_numeric)
        && bare.chars().all(|c| c.is_numeric() || c.is_whitespace() || ".,'’".contains(c))
}

/// The `kg` of `3.5 kg`. A unit has no digits, so `09:00` and `2020Q1` have none.
pub fn unit(text: &str) -> Option<&str> {
    let (amount, unit) = text.split_at(text.find(|c: char| !"0123456789+-.,".contains(c))?);
    let is_number = Notation::Unknown.read(amount) != Reading::Word;
    (is_number && !unit.contains(|c: char| c.is_ascii_digit())).then_some(unit)
}

/// Whether this is a whole number with a leading zero, such as `01234`.
#[inline]
pub fn is_padded(text: &[u8]) -> bool {
    starts_padded(text) && text.iter().all(u8::is_ascii_digit)
}

/// Whether `text` starts with a zero and another digit. It is one comparison, since a branch on
/// the zero alone would often be mispredicted.
#[inline(always)]
pub fn starts_padded(text: &[u8]) -> bool {
    text.first_chunk().is_some_and(|&pair| matches!(u16::from_be_bytes(pair), 0x3030..=0x3039))
}
