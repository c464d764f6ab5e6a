//! Options: JSON values of any shape, with their memory reserved as they grow.

use serde_json::{Map, Number, Value};

use super::cursor::Cursor;
use crate::wire::decode::excerpt;
use crate::wire::decode::ledger::Ledger;
use crate::{Code, Error, Result};

const MAX_DEPTH: usize = 32;
/// What an object's first node costs, and then each member.
const OBJECT_BYTES: usize = 704;
pub const MEMBER_BYTES: usize = 160;

pub fn read(cursor: &mut Cursor, depth: usize, ledger: &Ledger) -> Result<Value> {
    if depth > MAX_DEPTH {
        let detail = format!("the JSON is nested past the limit of {MAX_DEPTH} levels");
        return Err(Error::new(Code::TooLarge, detail));
    }
    match cursor.peek() {
        b'[' => {
            let mut items = Vec::new();
            cursor
                .elements(|cursor, _| ledger.push(&mut items, read(cursor, depth + 1, ledger)?))?;
            Ok(Value::Array(items))
        }
        b'{' => {
            ledger.charge(1, OBJECT_BYTES)?;
            let mut members = Map::new();
            cursor.members(|cursor, key| {
                ledger.charge(1, MEMBER_BYTES + key.len())?;
                let name = String::from_utf8_lossy(&key).into_owned();
                match members.insert(name, read(cursor, depth + 1, ledger)?) {
                    Some(_) => Err(invalid(format!("{} is given twice", excerpt(key)))),
                    None => Ok(()),
                }
            })?;
            Ok(Value::Object(members))
        }
        b'"' => {
            let text = cursor.string()?;
            // The second copy is the one in the checked options.
            ledger.charge(2, 32 + text.len())?;
            Ok(Value::String(String::from_utf8_lossy(&text).into_owned()))
        }
        _ => literal(cursor),
    }
}

fn literal(cursor: &mut Cursor) -> Result<Value> {
    let start = cursor.at;
    if let Some(value) = cursor.number() {
        let token = str::from_utf8(&cursor.text[start..cursor.at]).unwrap_or_default();
        // Whole numbers stay exact, for seeds, and `10.0` counts as one, as in JSON Schema.
        let is_whole = value.fract() == 0.0;
        let exact = || token.parse::<u64>().ok().map(Number::from);
        let small = || (value.abs() < 2_f64.powi(53)).then(|| Number::from(value as i64));
        let whole = is_whole.then(|| exact().or_else(small)).flatten();
        return Ok(whole.map_or_else(|| value.into(), Value::Number));
    }
    match cursor.scalar()?.as_ref().map(|cell| &*cell.text) {
        Some(b"null") => Ok(Value::Null),
        Some(b"true") => Ok(Value::Bool(true)),
        Some(b"false") => Ok(Value::Bool(false)),
        _ => {
            let token = cursor.to(start).excerpt();
            Err(invalid(format!("{token} is not a finite number; for no bound, write null")))
        }
    }
}

fn invalid(detail: String) -> Error {
    Error::new(Code::InvalidOption, detail)
}
