#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    rowgate_fuzz::schema(data);
});
