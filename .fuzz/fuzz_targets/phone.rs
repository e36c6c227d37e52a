#![no_main]

use portaria::internal::Phone;

libfuzzer_sys::fuzz_target!(|typed: &str| {
    if let Ok(phone) = Phone::parse(typed) {
        assert!(phone.digits().bytes().all(|byte| byte.is_ascii_digit()));
        // What we store and send must name the same person when it comes back.
        assert_eq!(Phone::parse(&phone.e164()).as_ref(), Ok(&phone));
        assert_eq!(Phone::from_channel(phone.digits()).as_ref(), Some(&phone));
        assert!(phone.appears_in(phone.digits()));
    }
    drop(Phone::from_channel(typed));
});
