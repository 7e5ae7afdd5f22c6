; PASS: passes.provenance.Provenance(module.functions["f"], ir.Uses(module.functions["f"]))
; PASS: [result.base_of(each.pointer).name for each in module.functions["f"].instructions() if each.opcode == "store"]

@table = global [4 x i32] zeroinitializer

define void @f(ptr %a, ptr %b, i1 %which) {
entry:
  %loaded = load ptr, ptr %b
  br label %loop
loop:
  %walking = phi ptr [ %a, %entry ], [ %next, %loop ]
  %next = getelementptr i32, ptr %walking, i32 1
  store i32 0, ptr %next
  %either = select i1 %which, ptr %walking, ptr %b
  %beyond = getelementptr i32, ptr %either, i32 1
  store i32 0, ptr %beyond
  %field = getelementptr i32, ptr %loaded, i32 1
  store i32 0, ptr %field
  store i32 0, ptr getelementptr (i8, ptr @table, i32 4)
  br label %loop
}

; CHECK: RESULT: ['a', 'either', 'loaded', 'table']
