//! Just enough of Thrift's compact protocol to see the numbers in Parquet's headers, which its
//! library acts on without showing them.

const MAX_DEPTH: usize = 16;
const STRUCT: u8 = 12;

/// Sees the field ids that lead to each integer, and its value. The start of a struct has no value.
type Visit<'a> = &'a mut dyn FnMut(&[i64], Option<i64>);

/// Walks the struct at the start of `bytes`, and returns its length, or `None` if it is damaged.
pub fn walk(bytes: &[u8], visit: Visit) -> Option<usize> {
    let mut walker = Walker { rest: bytes, path: Vec::new(), visit };
    walker.value(STRUCT, 0)?;
    Some(bytes.len() - walker.rest.len())
}

struct Walker<'a, 'v> {
    rest: &'a [u8],
    path: Vec<i64>,
    visit: Visit<'v>,
}

impl Walker<'_, '_> {
    fn skip(&mut self, length: u64) -> Option<()> {
        self.rest.split_off(..usize::try_from(length).ok()?).map(drop)
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > MAX_DEPTH => None,
            // A boolean in a list, or a byte.
            1..=3 => self.skip(1),
            4..=6 => self.signed().map(|value| (self.visit)(&self.path, Some(value))),
            7 => self.skip(8),
            8 => self.unsigned().and_then(|length| self.skip(length)),
            // A list or a set. Parquet has no maps.
            9 | 10 => {
                let head = *self.rest.split_off_first()?;
                let length = if head >> 4 == 15 { self.unsigned()? } else { (head >> 4).into() };
                (0..length).try_for_each(|_| self.value(head & 15, depth + 1))
            }
            STRUCT => self.fields(depth),
            _ => None,
        }
    }

    fn fields(&mut self, depth: usize) -> Option<()> {
        (self.visit)(&self.path, None);
        let mut id: i64 = 0;
        loop {
            let head = *self.rest.split_off_first()?;
            if head & 15 == 0 {
                return Some(());
            }
            id = if head >> 4 == 0 { self.signed()? } else { id + i64::from(head >> 4) };
            i16::try_from(id).ok()?;
            // A boolean field's value is its type.
            if head & 15 > 2 {
                self.path.push(id);
                self.value(head & 15, depth + 1)?;
                self.path.pop();
            }
        }
    }
}
