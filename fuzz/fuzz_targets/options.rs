#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    rowgate_fuzz::options(data);
});
