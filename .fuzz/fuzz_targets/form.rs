#![no_main]

use portaria::internal::parse_form;

libfuzzer_sys::fuzz_target!(|form: &str| {
    if let Ok(tree) = parse_form(form) {
        // Whatever came before it, a field of its own arrives whole.
        let Ok(longer) = parse_form(&format!("{}&%01probe=1", form.trim_end_matches(['\r', '\n']))) else {
            panic!("{tree}")
        };
        assert!(longer["\u{1}probe"] == "1" || !tree["\u{1}probe"].is_null());
    }
});
