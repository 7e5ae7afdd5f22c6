@tile = internal addrspace(3) global [64 x float] undef
@bias = global float 0.0

declare i32 @gpu.thread_id.x()
declare i32 @gpu.block_id.y()
declare i32 @gpu.block_dim.x()
declare i32 @gpu.grid_dim.y()
declare void @gpu.barrier()

; For a multiple of 4 threads: out[t] = in[size - 1 - t] + bias, through shared memory and a stack slot
define void @mirror(ptr readonly %in, ptr %out) "gpu-kernel" {
  %slots = alloca [4 x float]
  %t = call i32 @gpu.thread_id.x()
  %size = call i32 @gpu.block_dim.x()
  %from = getelementptr float, ptr %in, i32 %t
  %value = load float, ptr %from
  %mine = getelementptr float, ptr addrspace(3) @tile, i32 %t
  store float %value, ptr addrspace(3) %mine
  call void @gpu.barrier()
  %last = sub i32 %size, 1
  %other = sub i32 %last, %t
  %theirs = getelementptr float, ptr addrspace(3) @tile, i32 %other
  %got = load float, ptr addrspace(3) %theirs
  %which = and i32 %t, 3
  %slot = getelementptr float, ptr %slots, i32 %which
  store float %got, ptr %slot
  %flipped = xor i32 %other, 3
  %same = and i32 %flipped, 3
  %again = getelementptr float, ptr %slots, i32 %same
  %kept = load float, ptr %again
  %bias = load float, ptr @bias
  %sum = fadd float %kept, %bias
  %to = getelementptr float, ptr %out, i32 %t
  store float %sum, ptr %to
  ret void
}

; out = [sin(x), pow(x, 1.5), x mod 0.75, exp(x / 64) from a vector of floats]
define amdgpu_kernel void @functions(double %x, ptr %out) {
  %sin = call double @llvm.sin.f64(double %x)
  %pow = call double @llvm.pow.f64(double %x, double 1.5)
  %rest = frem double %x, 0.75
  %small = fdiv double %x, 64.0
  %single = fptrunc double %small to float
  %pair = insertelement <2 x float> zeroinitializer, float %single, i32 1
  %exps = call <2 x float> @llvm.exp.v2f32(<2 x float> %pair)
  %exp = extractelement <2 x float> %exps, i32 1
  %wide = fpext float %exp to double
  %a = insertvalue [4 x double] poison, double %sin, 0
  %b = insertvalue [4 x double] %a, double %pow, 1
  %c = insertvalue [4 x double] %b, double %rest, 2
  %d = insertvalue [4 x double] %c, double %wide, 3
  store [4 x double] %d, ptr %out
  ret void
}

define ptx_kernel void @rows({ i8, i32 } %pair, ptr %out) {
  %y = call i32 @gpu.block_id.y()
  %count = call i32 @gpu.grid_dim.y()
  %start = extractvalue { i8, i32 } %pair, 1
  %sum = add i32 %start, %count
  %to = getelementptr i32, ptr %out, i32 %y
  store i32 %sum, ptr %to
  ret void
}
