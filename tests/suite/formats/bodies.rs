//! Content types, compression and forms.

use std::io::Read;

use super::*;

const FORM: &str = "multipart/form-data; boundary=XX";

fn compress(encoding: &str, bytes: &[u8]) -> Vec<u8> {
    if encoding == "zstd" {
        return zstd::encode_all(bytes, 3).unwrap();
    }
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

fn read_encoded(encoding: &str, media: &str, body: &[u8]) -> Result<Table> {
    let request = Request {
        content_encoding: Some(encoding.to_owned()),
        max_body_bytes: 1 << 20,
        ..request("/fit", media, body)
    };
    read_with(request, Dialect::default(), |_| Kind::Infer, &small_budget(16))
}

/// A form of parts, each with a name, a file name and its content.
fn form(parts: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, file, content) in parts {
        let head = format!(
            "--XX\r\nContent-Disposition: form-data; name=\"{name}\"; filename=\"{file}\"\r\n\
             Content-Type: application/octet-stream\r\n\r\n"
        );
        body.extend([head.as_bytes(), content, b"\r\n"].concat());
    }
    [&body[..], b"--XX--\r\n"].concat()
}

#[test]
fn compressed_bodies_are_read_whole_or_refused() {
    for encoding in ["gzip", "zstd"] {
        for name in ["pandas.csv", "pandas.json", "pyarrow.arrows"] {
            let (media, body) = fixture_body(name);
            let packed = compress(encoding, &body);
            assert_eq!(shown(read_encoded(encoding, media, &packed)), sample());
            for length in [1, packed.len() / 2, packed.len() - 1] {
                refused(read_encoded(encoding, media, &packed[..length]), 400, &[encoding]);
            }
        }
        let bomb = compress(encoding, &vec![b' '; 4 << 20]);
        refused(read_encoded(encoding, CSV, &bomb), 413, &["--max-body-bytes"]);
    }
}

#[test]
fn unknown_types_and_encodings_are_unsupported() {
    refused(read("application/xml", "<a/>"), 415, &["application/xml", "text/csv"]);
    refused(read_encoded("br", CSV, b"a"), 415, &["gzip"]);
    assert!(read("Text/CSV; header=present", "a\n1\n").is_ok());
}

#[test]
fn a_forms_file_is_known_by_its_name_or_its_first_bytes() {
    for name in SAMPLES {
        let file = fixture(name);
        let packed = compress("gzip", &file);
        let names = [name.to_uppercase(), "blob".to_owned(), format!("{name}.gz")];
        for (file_name, file) in names.iter().zip([&file, &file, &packed]) {
            assert_eq!(shown(read(FORM, form(&[("data", file_name, file)]))), sample(), "{name}");
        }
    }
}

#[test]
fn a_form_carries_options_and_a_large_file() {
    let csv = "a\n".to_owned() + &"1\n".repeat(200_000);
    let options = br#"{"target": "a", "offset": [1]}"#;
    let body = form(&[("options", "", options), ("data", "a.csv", csv.as_bytes())]);
    let envelope = decode::open(request("/fit", FORM, &*body), &small_budget(16)).unwrap();
    assert_eq!(Value::Object(envelope.options), json!({"target": "a"}));
    assert_eq!(envelope.row_fields[0].0, "offset");
    assert_eq!(read(FORM, body).unwrap().rows, 200_000);
}

#[test]
fn a_form_needs_no_memory_for_a_copy_of_its_file() {
    let csv = "a,b\r\n\r\n".to_owned() + &format!("1,{}\r\n", "--X".repeat(1000)).repeat(1000);
    let parts = form(&[("data", "a.csv", csv.as_bytes()), ("options", "", b"")]);
    let body = [b"a preamble\r\n\r\n", &parts[..], b"\r\nan epilogue"].concat();
    assert!(body.len() > 2 << 20);
    let request = request("/fit", FORM, body);
    let table = read_with(request, Dialect::default(), |_| Kind::Infer, &small_budget(1));
    assert_eq!(table.unwrap().rows, 1000);
}

#[test]
fn a_malformed_form_is_refused() {
    let data = ("data", "a.csv", &b"a\n1\n2\n"[..]);
    let whole = form(&[data]);
    for length in 0..whole.len() - 2 {
        refused(read(FORM, &whole[..length]), 400, &["multipart"]);
    }
    refused(read("multipart/form-data", whole), 400, &["boundary"]);
    refused(read(FORM, form(&[("options", "", b"{}")])), 422, &["`data`"]);
    refused(read(FORM, form(&[data, data])), 422, &["two"]);
    refused(read(FORM, form(&[data, ("options", "", b"{}"), data])), 422, &["two"]);
    refused(read(FORM, form(&[data, ("target", "", b"a")])), 422, &["\"target\"", "`options`"]);
    refused(read(FORM, form(&[data, ("options", "", b"{a}")])), 400, &["`options`"]);
    refused(read(FORM, form(&[("data", "a.xlsx", b"PK")])), 415, &["CSV"]);
}
