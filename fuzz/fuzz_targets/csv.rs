#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| enetd_fuzz::decode("text/csv", body));
