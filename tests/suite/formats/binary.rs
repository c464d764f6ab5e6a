//! Arrow and Parquet.

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};

use super::*;

fn parquet(array: ArrayRef, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter([("a", array)]).unwrap();
    let mut writer =
        ArrowWriter::try_new(vec![], batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn less_usual_types_are_read_or_refused_by_name() {
    let wanted = json!([
        ["money", [0.1, -19.99, null]],
        ["day", ["2024-01-31", null, "1969-12-31"]],
        ["time", ["2024-01-31", "2024-01-31 09:30:00", null]],
        ["postcode", ["01234", "90210", "01234"]],
        ["spelt", [1.5, null, 2.0]],
        ["nothing", [null, null, null]],
        ["last", [1.0, 2.0, 3.0]],
    ]);
    for name in ["types.arrow", "types.parquet"] {
        let (media, body) = fixture_body(name);
        let with = |extra: &str| {
            let is_bad =
                |name: &str| matches!(name, "stray" | "infinite" | "list") && name != extra;
            read_as(media, &*body, |name| if is_bad(name) { Kind::Skip } else { Kind::Infer })
        };
        assert_eq!(shown(with("")), wanted, "{name}");
        assert_eq!(refused(with("stray"), 422, &["oops"]).row, Some(1));
        assert_eq!(refused(with("infinite"), 422, &["finite"]).row, Some(2));
        refused(with("list"), 422, &["\"list\"", "`exclude`"]);
    }
}

#[test]
fn strings_of_numbers_are_read_alike_from_json_and_parquet() {
    for (strings, wanted, warnings) in [
        (["01234", "10001", ""], json!(["01234", "10001", null]), 0),
        (["01", "2", "NA"], json!(["01", "2", "NA"]), 0),
        (["1", "2.5", "NA"], json!([1.0, 2.5, null]), 0),
        (["008", "250.1", "9"], json!([8.0, 250.1, 9.0]), 1),
    ] {
        let array = Arc::new(arrow_array::StringArray::from(strings.to_vec()));
        for table in [
            read(PARQUET, parquet(array, WriterProperties::builder())),
            read(JSON, json!({"table": {"a": strings}}).to_string()),
            read(JSON, json!({"table": strings.map(|a| json!({"a": a}))}).to_string()),
        ] {
            assert_eq!(table.as_ref().unwrap().warnings.len(), warnings, "{strings:?}");
            assert_eq!(shown(table), json!([["a", wanted]]));
        }
    }
}

#[test]
fn plain_arrow_floats_are_not_copied() {
    let request = request("/fit", ARROW, fixture("pyarrow.arrows"));
    let body = request.body.clone();
    let table = read_with(request, Dialect::default(), |_| Kind::Infer, &small_budget(1)).unwrap();
    let Cells::Numbers { values, .. } = &table.columns[0].cells else { panic!("not numbers") };
    assert!(body.as_ptr_range().contains(&values.as_ptr().cast()));
}

#[test]
fn a_small_file_of_many_rows_is_refused_before_it_is_unpacked() {
    let zeros = Arc::new(Float64Array::from(vec![0.0; 500_000]));
    let file = parquet(zeros, WriterProperties::builder());
    assert!(file.len() < 10_000);
    let request = request("/fit", PARQUET, file);
    refused(read_with(request, Dialect::default(), |_| Kind::Infer, &small_budget(2)), 413, &[]);
}

#[test]
fn a_compressed_arrow_buffer_cannot_claim_more_than_the_budget() {
    let mut file = fixture("polars-zstd.arrow");
    let frame = memchr::memmem::find(&file, &[0x28, 0xb5, 0x2f, 0xfd]).unwrap();
    file[frame - 8..frame].copy_from_slice(&(1_i64 << 50).to_le_bytes());
    refused(read(ARROW, file), 413, &["memory"]);
}

#[test]
fn a_deep_parquet_schema_is_refused() {
    // A footer whose schema is a chain of 100,000 required groups named "a", each with one child.
    let group = [0x35, 0, 0x18, 1, b'a', 0x15, 2, 0];
    let footer = [&[0x15, 2, 0x19, 0xfc, 0xa0, 0x8d, 6][..], &group.repeat(100_000), &[0]].concat();
    let file = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    refused(read(PARQUET, file), 413, &["nesting"]);
}

#[test]
fn parquet_whose_sizes_cannot_be_checked_is_unsupported() {
    let text = Arc::new(arrow_array::StringArray::from(vec!["x", "y"]));
    let plain = WriterProperties::builder().set_dictionary_enabled(false);
    let delta = parquet(text.clone(), plain.set_encoding(Encoding::DELTA_BYTE_ARRAY));
    refused(read(PARQUET, delta), 415, &["delta"]);
    let hadoop = parquet(text, WriterProperties::builder().set_compression(Compression::LZ4));
    refused(read(PARQUET, hadoop), 415, &["LZ4_RAW"]);
}
