#![no_main]

libfuzzer_sys::fuzz_target!(init: enetd_fuzz::allow_caught_panics(), |body: &[u8]| enetd_fuzz::decode("application/vnd.apache.parquet", body));
