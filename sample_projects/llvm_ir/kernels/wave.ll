declare i32 @gpu.thread_id.x()
declare i32 @gpu.block_id.x()
declare i32 @gpu.block_dim.x()

; out[i] = sin(i * step)
define void @wave(i32 %n, double %step, double* %out) "gpu-kernel" {
  %thread = call i32 @gpu.thread_id.x()
  %block = call i32 @gpu.block_id.x()
  %size = call i32 @gpu.block_dim.x()
  %first = mul i32 %block, %size
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %compute, label %done

compute:
  %position = sitofp i32 %i to double
  %angle = fmul double %position, %step
  %value = call double @llvm.sin.f64(double %angle)
  %address = getelementptr double, ptr %out, i32 %i
  store double %value, ptr %address
  br label %done

done:
  ret void
}
