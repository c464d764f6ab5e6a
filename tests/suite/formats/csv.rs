//! Delimited files as people save them.

use std::fmt::Write;

use super::*;

fn clean() -> Value {
    json!([["size", [1200.5, -4.0]], ["city", ["Oslo", "New York"]], ["n", [1.0, 2.0]]])
}

/// The first column of a file.
fn first(csv: &str) -> Value {
    shown(read(CSV, csv))[0][1].take()
}

#[test]
fn dialects_give_the_same_table() {
    for csv in [
        "size,city,n\n1200.5,Oslo,1\n-4,New York,2",
        "size,city,n\r\n1200.5,Oslo,1\r\n-4,New York,2\r\n\r\n",
        "size,city,n\r1200.5,Oslo,1\r-4,New York,2\r",
        "\u{feff}size\tcity\tn\n1200.5\tOslo\t1\n-4\tNew York\t2\n",
        "size|city|n\n1.2005E+03|Oslo|+1\n−4|New York|2\n",
        "size;city;n\n1200,5;Oslo;1\n-4;New York;2\n",
        "size;city;n\n1.200,5;Oslo;1\n-4;New York;2\n",
        "size;city;n\n1\u{a0}200,5;Oslo;1\n-4;New York;2\n",
        "size,city,n\n\"1,200.5\",Oslo,1\n-4,New York,2\n",
        "size,city,n\n\"1200,5\",Oslo,1\n-4,New York,2\n",
        "\"size\",\"city\",\"n\"\n\"1200.5\",\"Oslo\",\"1\"\n\"-4\",\"New York\",\"2\"\n",
        " size , city , n \n 1200.5 , \"Oslo\" , 1 \n  \n -4 , New York , 2 \n",
        "size,city,n,\n1200.5,Oslo,1,\n,,,\n-4,New York,2,\n,,,\n",
        "size,,city,n\n1200.5,,Oslo,1\n-4,,New York,2\n",
        "sep=;\nsize;city;n\n1200.5;Oslo;1\n-4;New York;2\n",
        "Sales, 2024\n\nsize,city,n\n1200.5,Oslo,1\n-4,New York,2\n",
        "Sales;;\nExported;today;\n;;\nsize;city;n\n1200,5;Oslo;1\n-4;New York;2\n",
        "\"\",\"size\",\"city\",\"n\"\n\"1\",1200.5,\"Oslo\",1\n\"2\",-4,\"New York\",2\n",
        "\"size\"\t\"city\"\t\"n\"\n\"1\"\t1200.5\t\"Oslo\"\t1\n\"2\"\t-4\t\"New York\"\t2\n",
        "Unnamed: 0,size,city,n\n0,1200.5,Oslo,1\n1,-4,New York,2\n",
    ] {
        let table = read(CSV, csv);
        assert!(table.is_ok(), "{csv:?}: {table:?}");
        assert_eq!(shown(table), clean(), "{csv:?}");
    }
}

#[test]
fn text_is_decoded_by_its_mark_or_its_charset() {
    let wanted = json!([["città", [1.0]]]);
    let utf16 = "\u{feff}città\r\n1\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(shown(read(CSV, Vec::from_iter(utf16))), wanted);
    assert_eq!(shown(read("text/csv; charset=windows-1252", b"citt\xe0\n1\n")), wanted);
    refused(read(CSV, b"citt\xe0\n1\n"), 400, &["charset=windows-1252"]);
    refused(read("text/csv; charset=klingon", "a\n1\n"), 415, &["klingon"]);
}

#[test]
fn an_ambiguous_mark_needs_another_cell_or_the_option() {
    for csv in ["a,b\n\"1,234\",1\n", "a;b\n1,234;1\n", "a;b\n1.234;1\n", "a\tb\n1,234\t1\n"] {
        refused(read(CSV, csv), 422, &["234", "ambiguous", "`decimal`", "line 2"]);
    }
    refused(read(CSV, "a;b;c\n1,234;1.5;1,5\n"), 422, &["ambiguous"]);
    assert_eq!(first("a,b\n\"1,234\",1.5\n"), json!([1234.0]));
    assert_eq!(first("a;b\n1,234;1,5\n"), json!([1.234]));
    assert_eq!(first("a;b\n1.234;0,125\n"), json!([1234.0]));
    assert_eq!(first("a,b\n1.234,1\n"), json!([1.234]));
    for (mark, wanted) in [(b',', 1.234), (b'.', 1234.0)] {
        let dialect = Dialect { delimiter: Some(b' '), decimal: Some(mark) };
        let request = request("/fit", CSV, "a b\n1,234 1\n");
        let table = read_with(request, dialect, |_| Kind::Infer, &small_budget(1));
        assert_eq!(shown(table)[0][1], json!([wanted]));
    }
}

#[test]
fn a_stray_word_never_turns_numbers_into_levels() {
    for word in ["oops", "n/a", "#DIV/0!", "$3", "(4.5)", "5-", "inf", "1e999", "TRUE", "1.2.3"] {
        let csv = format!("a,b\n\n1,1\n2,{word}\n3,3\n");
        let error = refused(read(CSV, csv), 422, &[word, "line 4"]);
        assert_eq!((error.row, error.column), (Some(1), Some("b".into())));
    }
    refused(read(CSV, "a\n?\n?\n?\n1.5\n"), 422, &["?"]);
    refused(read(CSV, "a\n5%\n5%\n7%\n"), 422, &["5%"]);
    refused(read(CSV, "a\n1 kg\n2.5 kg\n3 kg\n"), 422, &["1 kg"]);
}

#[test]
fn a_few_numbers_among_words_keep_their_spelling() {
    assert_eq!(first("a\nx\ny\nz\n007\nw\n3.10\n"), json!(["x", "y", "z", "007", "w", "3.10"]));
    assert_eq!(first("a\n1Fam\n2Story\nDuplex\n"), json!(["1Fam", "2Story", "Duplex"]));
}

#[test]
fn quotes_decide_whether_na_is_a_level() {
    let table = read(CSV, "a,b,c\n1,EU,None\nNA,NA,x\n\"NA\",\"NA\",x\n,,\"\"\nNaN,null,x\n");
    let wanted = json!([
        ["a", [1.0, null, null, null]],
        ["b", ["EU", null, "NA", null]],
        ["c", ["None", "x", "x", "x"]]
    ]);
    assert_eq!(shown(table), wanted);
    assert_eq!(first("a\n1\n\"\"\n2\n"), json!([1.0, null, 2.0]));
}

#[test]
fn quoted_cells_hold_delimiters_quotes_and_line_ends() {
    let csv = "a,b\n\"x,\n\"\"y\"\"\",1\n5\" disk,2\n\"Big\" Joe,3\n";
    assert_eq!(first(csv), json!(["x,\n\"y\"", "5\" disk", "\"Big\" Joe"]));
    refused(read(CSV, "a,b\n1,x\n2,\"cut sho"), 400, &["quote", "line 3"]);
    refused(read(CSV, "a,b\n1,\"open\n2,\"x\"\n"), 400, &["quote", "line 2"]);
}

#[test]
fn levels_merge_across_unicode_forms_and_near_twins_earn_a_warning() {
    assert_eq!(first("a\nZu\u{308}rich\nZürich\n"), json!(["Zürich", "Zürich"]));
    assert!(read(CSV, "a\nOslo\noslo\n").unwrap().warnings[0].contains("\"oslo\""));
}

#[test]
fn a_malformed_table_is_refused_with_its_place() {
    assert_eq!(refused(read(CSV, "a,b\n1,2\n3\n4,5\n"), 422, &["line 3"]).row, Some(1));
    refused(read(CSV, "a,b\n1,2\n3,4\n1,234,5\n"), 422, &["line 4", "3 cells"]);
    refused(read(CSV, "a,b,a\n1,2,3\n"), 422, &["duplicate", "\"a\""]);
    refused(read(CSV, "a,,c\n1,2,3\n"), 422, &["column 1", "no name"]);
    refused(read(CSV, "\n\n"), 422, &["empty"]);
}

#[test]
fn nothing_in_a_skipped_column_is_an_error() {
    let kind = |name: &str| if name == "a" { Kind::Infer } else { Kind::Skip };
    assert_eq!(shown(read_as(CSV, "a,b\n1,2\n2,inf\n", kind)), json!([["a", [1.0, 2.0]]]));
}

#[test]
fn a_large_file_is_read_exactly_on_any_number_of_cores() {
    let mut random = fastrand::Rng::with_seed(2);
    let finite =
        std::iter::repeat_with(|| f64::from_bits(random.u64(..))).filter(|v| v.is_finite());
    let values: Vec<f64> = finite.take(40_000).collect();
    let mut csv = "a,b\n".to_owned();
    values.iter().for_each(|value| writeln!(csv, "{value:e},\"x\ny\"").unwrap());
    let wanted = json!([["a", values], ["b", vec!["x\ny"; values.len()]]]);
    let spoilt = csv.replacen(&format!("\n{:e},", values[16_000]), "\n", 1) + "1\n";
    for budget in [small_budget(64), Budget::unlimited()] {
        let read = |csv: &str| {
            read_with(request("/fit", CSV, csv), Dialect::default(), |_| Kind::Infer, &budget)
        };
        assert!(shown(read(&csv)) == wanted);
        assert_eq!(refused(read(&spoilt), 422, &["line 32002"]).row, Some(16_000));
    }
}

#[test]
fn a_dialect_is_refused_for_other_formats() {
    let dialect = Dialect { delimiter: None, decimal: Some(b',') };
    let request = request("/fit", PARQUET, fixture("pandas.parquet"));
    refused(read_with(request, dialect, |_| Kind::Infer, &small_budget(1)), 422, &["`decimal`"]);
}

#[test]
fn numbers_with_a_leading_zero_earn_a_warning() {
    // Cells near the end of a file take another path than the rest.
    let filler = "10001,0.5,0\n".repeat(10);
    for cell in ["01234", "\"01234\"", " 01234 ", "0000001234"] {
        for (above, below) in [("", &*filler), (&*filler, "")] {
            let csv = format!("zip,b,c\n{above}{cell},00.5,0\n{below}");
            let table = read(CSV, &*csv).unwrap();
            let [warning] = &table.warnings[..] else { panic!("{csv}: {:?}", table.warnings) };
            assert!(["\"zip\"", "01234", "`categorical`"].iter().all(|w| warning.contains(w)));
            assert_eq!(shown(Ok(table))[0][1][above.lines().count()], json!(1234.0));
            for kind in [Kind::Numbers, Kind::Text] {
                assert!(read_as(CSV, &*csv, |_| kind).unwrap().warnings.is_empty());
            }
        }
    }
    assert_eq!(first("a\n\"01\"\n\"02\"\n"), json!([1.0, 2.0]));
}

#[test]
fn times_quarters_and_ranges_are_not_numbers_with_a_unit() {
    for levels in [
        ["2020-01-01T00:00:00", "2020-02-01T00:00:00", "2020-03-01T00:00:00"],
        ["09:00", "10:00", "11:00"],
        ["2020Q1", "2021Q1", "2022Q1"],
        ["1-5 years", "6-10 years", "11-20 years"],
        ["1-Jan", "2-Jan", "3-Jan"],
        ["1A", "2A", "1A"],
    ] {
        assert_eq!(first(&format!("a,b\n{},1\n", levels.join(",1\n"))), json!(levels));
    }
    refused(read(CSV, "a;b\n1 m²;1\n2,5 m²;1\n-3 m²;1\n"), 422, &["1 m²", "number with a unit"]);
}

#[test]
fn a_file_whose_line_ends_were_stripped_is_told_so() {
    refused(read(CSV, "a,b,c1,2.8,34,2.8,6"), 422, &["no line end", "--data-binary"]);
    assert!(!refused(read(CSV, ""), 422, &["empty"]).detail.contains("curl"));
}
