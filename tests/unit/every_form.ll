; Each kind of definition, instruction, constant and attribute that the parser takes.
source_filename = "every form.ll"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
module asm "; a comment"

%pair = type { i32, [2 x float] }
%"packed pair" = type <{ i8, %pair }>
%unknown = type opaque

$group = comdat any

@counter = protected addrspace(1) externally_initialized global i32 7, align 4, !note !0
@tile = internal unnamed_addr addrspace(3) global [4 x <2 x half>] undef, section "tiles"
@text = private constant [12 x i8] c"@counter\22\\\FF\00"
@0 = weak_odr dso_local constant %"packed pair" <{ i8 -1, %pair { i32 1, [2 x float] [float 1.5, float 0x7FF8000000000000] } }>, comdat($group)
@"7" = thread_local(localdynamic) global ptr getelementptr inbounds (i8, ptr @text, i64 2)
@generic = global { ptr, i64 } { ptr addrspacecast (ptr addrspace(1) @counter to ptr), i64 add (i64 ptrtoint (ptr @text to i64), i64 1) }
@elsewhere = external global %unknown
@other_name = internal alias i32 (i32), ptr @helper
@inside = alias i8, getelementptr (i8, ptr @text, i64 1)

declare i32 @vprintf(ptr noundef, ...) nounwind
declare !note !0 void @llvm.assume(i1)
declare i32 @llvm.read_register.i32(metadata)
declare i32 @personality(...)

define linkonce_odr hidden fastcc noundef range(i32 0, 9) i32 @helper(i32 signext %0) unnamed_addr alignstack(8) memory(argmem: read) "key"="a, value" comdat($group) align 16 personality ptr @personality {
  %2 = add nuw nsw i32 %0, 1
  br label %3
3:
  ret i32 %2
}

define ptx_kernel void @kernel(ptr noalias captures(none) %p, ptr byval(%pair) align 8 %s, <4 x float> %v, i64 %"a b") !note !0 {
entry:
  %local = alloca %pair, align 8
  %many = alloca i8, i64 %"a b", align 1, addrspace(5)
  %i = load volatile i32, ptr %p, align 4, !range !1
  %seen = load atomic i32, ptr %p syncscope("block") acquire, align 4
  store atomic volatile i32 %seen, ptr %p release, align 4
  store <2 x i16> <i16 1, i16 poison>, ptr addrspace(5) %many
  %old = atomicrmw volatile fadd ptr %p, float 1.0 syncscope("device") monotonic, align 4
  %swap = cmpxchg weak ptr %p, i32 %i, i32 0 acq_rel monotonic, align 4
  fence syncscope("block") seq_cst
  %won = extractvalue { i32, i1 } %swap, 1
  %whole = load %pair, ptr %s
  %second = extractvalue %pair %whole, 1, 1
  %changed = insertvalue %pair %whole, float %old, 1, 0
  %field = getelementptr inbounds nuw %pair, ptr %local, i32 0, i32 1
  store %pair %changed, ptr %field
  %each = getelementptr float, ptr %p, <2 x i64> <i64 0, i64 1>
  %first = extractelement <2 x ptr> %each, i32 0
  %filled = insertelement <4 x float> %v, float %second, i32 3
  %half = shufflevector <4 x float> %filled, <4 x float> splat (float 2.0), <2 x i32> <i32 0, i32 5>
  %less = fcmp nnan olt <2 x float> %half, zeroinitializer
  %chosen = select fast <2 x i1> %less, <2 x float> %half, <2 x float> poison
  %negated = fneg nsz <2 x float> %chosen
  %integers = fptosi <2 x float> %negated to <2 x i32>
  %bits = bitcast <2 x i32> %integers to i64
  %frozen = freeze i64 %bits
  %narrow = trunc nuw i64 %frozen to i8
  %wide = zext nneg i8 %narrow to i32
  %signed = sext i32 %wide to i64
  %address = ptrtoint ptr %first to i64
  %back = inttoptr i64 %address to ptr
  %global = addrspacecast ptr %back to ptr addrspace(1)
  %a = udiv exact i32 %wide, 3
  %b = or disjoint i32 %a, 4
  %c = ashr i32 %b, 1
  %d = srem i32 %c, %i
  %x = sitofp i32 %d to double
  %y = fmul contract double %x, 0x3FF8000000000000
  %z = fptrunc double %y to bfloat
  %r = frem bfloat %z, 0xR3F80
  %argument = va_arg ptr %p, i32
  %same = icmp samesign ult i32 %argument, %d
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16), "cold"() ]
  %register = call i32 @llvm.read_register.i32(metadata !2)
  %printed = tail call i32 (ptr, ...) @vprintf(ptr nonnull dereferenceable(4) @text, bfloat %r, ptr addrspace(1) %global) nounwind
  %helped = call fastcc noundef i32 @helper(i32 signext %register)
  %through = notail call afn float %first(i64 %signed)
  %moved = call i32 asm sideeffect "mov.u32 $0, %laneid; // \22 ; }", "=r,~{memory}"()
  switch i32 %helped, label %loop [
    i32 0, label %"the end"
    i32 -1, label %never
  ], !note !0
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = sub i32 %count, %moved
  br i1 %same, label %loop, label %"the end", !llvm.loop !3
never:
  unreachable
"the end":
  ret void
}

!named = !{!0, !4}
!0 = !{!"a note"}
!1 = !{i32 0, i32 5}
!2 = !{!"sp"}
!3 = distinct !{!3}
!4 = !{ptr addrspace(1) @counter, !"ptr @counter"}
