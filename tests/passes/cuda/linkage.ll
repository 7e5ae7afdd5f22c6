; PASS: frontends.cuda.passes.linkage.expose_static_variables(module)
; PASS: frontends.cuda.passes.linkage.keep_only_kernels(module, {"wanted"})
; PASS: frontends.cuda.passes.linkage.writable_variables(module)

; CHECK: @_ZL4gain = protected addrspace(1) externally_initialized global i32 1
; CHECK: @_ZL5table = internal addrspace(1) constant
@_ZL4gain = internal addrspace(1) constant i32 1, !dbg !0
@_ZL5table = internal addrspace(1) constant [1 x i32] [i32 1], !dbg !2
@pointer = addrspace(1) global ptr @pointed_at

; CHECK: define ptx_kernel void @wanted()
define ptx_kernel void @wanted() {
  ret void
}

; CHECK: define internal void @other()
define ptx_kernel void @other() {
  ret void
}

; CHECK: define ptx_kernel void @pointed_at()
define ptx_kernel void @pointed_at() {
  ret void
}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "gain", type: !6, isDefinition: true)
!2 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression())
!3 = distinct !DIGlobalVariable(name: "table", type: !4, isDefinition: true)
!4 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 32, elements: !{})
!5 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)

; CHECK: RESULT: ['_ZL4gain']
