; PASS: backends.cpu.passes.reconvergence.reconverge_lanes(module)

; The block where the lanes meet again is written first, and still has the later place.
; CHECK-LABEL: @branch
; CHECK: join:
; CHECK-NEXT: call void @gpu_build_step(i32 3)
; CHECK-NEXT: call void @gpu_build_note_read(ptr %p)
; CHECK: then:
; CHECK-NEXT: call void @gpu_build_step(i32 1)
; CHECK-NEXT: call void @gpu_build_note_write()
define void @branch(ptr %p, i1 %taken) {
entry:
  br i1 %taken, label %then, label %join
join:
  %seen = load volatile i32, ptr %p
  ret void
then:
  store volatile i32 1, ptr %p
  br label %join
}

; Each round starts at the place of the loop's end. A call takes its callee's steps.
; CHECK-LABEL: @loop
; CHECK: %more = phi
; CHECK-NEXT: call void @gpu_build_step(i32 3)
; CHECK-NEXT: call void @gpu_build_enter(i32 2)
; CHECK-NEXT: call void @branch(
; CHECK-NEXT: call void @gpu_build_leave()
define void @loop(ptr %p) {
entry:
  br label %body
body:
  %more = phi i1 [ true, %entry ], [ false, %body ]
  call void @branch(ptr %p, i1 %more)
  br i1 %more, label %body, label %end
end:
  ret void
}

; CHECK-LABEL: @own_variable
; CHECK-NOT: call void
define void @own_variable() {
  %local = alloca i32
  store volatile i32 1, ptr %local
  ret void
}
