//! Inline assembly must name every vector register that it alters. These callers are compiled with
//! AVX, and keep their registers full across it. The public calls would hide a fault: their other
//! branches make the compiler save every register first.

use super::inline;
use core::arch::asm;
use core::arch::x86_64::*;
use std::{format, is_x86_feature_detected};

macro_rules! caller {
    ($name:ident, $feature:literal, $register:ident, $splat:ident, $($vector:ident)+) => {
        #[target_feature(enable = $feature)]
        fn $name<const K: usize>() {
            let (mut block, patterns) = ([0; 64], [0x0182_0384_0586_0788; 2]);
            $(let mut $vector = $splat(-1);)+
            macro_rules! hold_in_registers {
                () => {
                    asm!(
                        concat!($("/* {", stringify!($vector), "} */"),+),
                        $($vector = inout($register) $vector),+
                    )
                };
            }
            // SAFETY: the CPU has AVX2, a span is at most a block, and the rest is only comments.
            unsafe {
                hold_in_registers!();
                assert!(inline::set::<K>(block.as_mut_ptr(), 0, patterns));
                hold_in_registers!();
                assert!(inline::test::<K, false>(block.as_ptr(), 0, patterns));
                hold_in_registers!();
            }
            for vector in [$($vector),+] {
                assert_eq!(format!("{vector:?}"), format!("{:?}", $splat(-1)));
            }
        }
    };
}
caller!(avx2, "avx2", ymm_reg, _mm256_set1_epi32, a b c d e f g h i j k l m n o p);
caller!(avx512, "avx512f", zmm_reg, _mm512_set1_epi32,
    a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad ae af);

#[test]
fn single_calls_leave_the_callers_vectors_alone() {
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has AVX2.
        unsafe { [avx2::<4>, avx2::<8>, avx2::<16>].iter().for_each(|caller| caller()) };
    }
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the CPU has AVX-512.
        unsafe { [avx512::<4>, avx512::<8>, avx512::<16>].iter().for_each(|caller| caller()) };
    }
}
