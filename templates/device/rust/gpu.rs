//! Indices, the barrier and math, the same on both vendors.
#![no_std]

macro_rules! portable {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $symbol:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($($argument: $kind),*) -> $result {
            extern "C" {
                #[link_name = $symbol]
                fn linked($($argument: $kind),*) -> $result;
            }
            unsafe { linked($($argument),*) }
        }
    )*};
}

portable! {
    thread_id_x() -> u32 = "gpu.thread_id.x";
    thread_id_y() -> u32 = "gpu.thread_id.y";
    thread_id_z() -> u32 = "gpu.thread_id.z";
    block_id_x() -> u32 = "gpu.block_id.x";
    block_id_y() -> u32 = "gpu.block_id.y";
    block_id_z() -> u32 = "gpu.block_id.z";
    block_dim_x() -> u32 = "gpu.block_dim.x";
    block_dim_y() -> u32 = "gpu.block_dim.y";
    block_dim_z() -> u32 = "gpu.block_dim.z";
    grid_dim_x() -> u32 = "gpu.grid_dim.x";
    grid_dim_y() -> u32 = "gpu.grid_dim.y";
    grid_dim_z() -> u32 = "gpu.grid_dim.z";
    barrier() -> () = "gpu.barrier";
}

macro_rules! math {
    ($module:ident, $float:ty, $suffix:literal, $($name:ident)*) => {
        pub mod $module {
            portable! {
                $($name(x: $float) -> $float = concat!(stringify!($name), $suffix);)*
                pow(x: $float, y: $float) -> $float = concat!("pow", $suffix);
            }
        }
    };
}

math!(f32, f32, "f", sqrt sin cos tan tanh exp log floor ceil);
math!(f64, f64, "", sqrt sin cos tan tanh exp log floor ceil);
