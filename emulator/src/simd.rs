//! Lets lane loops use the host's widest vectors, in a binary that runs on any host.

/// Compiles a function once for each level of x86-64, and picks among them at run time.
/// What it calls must be inlined to benefit.
macro_rules! vectorised {
    ($($function:tt)*) => {
        #[multiversion::multiversion(
            targets(
                "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
                "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
            ),
            dispatcher = "direct"
        )]
        $($function)*
    };
}

pub(crate) use vectorised;
