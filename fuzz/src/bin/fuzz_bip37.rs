#![no_main]

use bloomline::compat::bip37::Bip37Filter;

// The filter's own bits stand in for a `filteradd` message.
bloomline_fuzz::foreign_target!(
    Bip37Filter,
    [&b""[..], b"a", b"alice"].repeat(3),
    |filter: &mut Bip37Filter| {
        let payload = filter.bitset().to_vec();
        _ = filter.apply_filteradd(&payload);
    }
);
