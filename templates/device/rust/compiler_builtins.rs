//! rustc insists on this crate. A GPU's back end needs nothing from it.
#![feature(compiler_builtins)]
#![compiler_builtins]
#![no_std]
