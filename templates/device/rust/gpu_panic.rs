//! The panic handler of a source that has none: the kernel traps.
#![feature(core_intrinsics)]
#![no_std]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::intrinsics::abort()
}
