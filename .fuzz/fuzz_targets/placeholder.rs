#![no_main]

use portaria::internal::find_placeholder;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(find_placeholder(text).is_none_or(|found| text.contains(found)));
    // No text around a tag hides it.
    assert!(find_placeholder(&format!("{text} %FIRSTNAME% {text}")).is_some());
});
