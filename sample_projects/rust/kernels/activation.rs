#![no_std]

/// output = sigmoid(scale * input)
#[no_mangle]
pub unsafe extern "gpu-kernel" fn sigmoid(n: u32, scale: f32, input: *const f32, output: *mut f32) {
    let i = gpu::block_id_x() * gpu::block_dim_x() + gpu::thread_id_x();
    if i < n {
        let x = scale * *input.add(i as usize);
        *output.add(i as usize) = 1.0 / (1.0 + gpu::f32::exp(-x));
    }
}
