// What `mlir-opt` does not print, but people write, or other tools do.
#map = affine_map<(d0) -> (d0)>
!word = i32
!same = !word
"hw.module"() ({
^start(%clock: i1 loc("a.v":1:2), %in: !same):
  // A graph region may read ahead, and round a cycle.
  %next = "comb.add"(%state, %in) : (i32, !word) -> i32 loc(#here)
  %state = "seq.register"(%next, %clock) ({
    "test.peek"(%state, %pair#1) : (i32, tensor<2xf32>) -> ()
  }) {"odd key" = "a\"b\0A", flag, nested = {a = [1, [2.5e-3 : f32, @a::@"b c"]], f = (i1) -> ((i2) -> i3)}} : (i32, i1) -> i32
  %a-b.c$, %pair:2 = "test.three"() <[1, 2]> : () -> (i0, si8, tensor<2xf32>)
  "test.spaces"() {a = - 1 : i32, b = distinct [ 1 ] <>, c = affine_set<(d0) : (d0 < = 3)>} : () -> ()
  %f = "test.function"() <{}> {} : () -> (() -> ())
  %nan = "arith.constant"() {value = 0x7FC00001 : f32} : () -> f32
  %huge = "arith.constant"() {value = dense<1.0> : tensor<100000x100000xf32>} : () -> tensor<100000x100000xf32>
  "hw.output"(%next) : (i32) -> ()
  // The end.
}, {
}, {
^empty:
}) : () -> ()
"test.dead_code"() ({
  "test.jump"()[^2] : () -> ()
// Never reached.
^1:
  %early = "test.use"(%late) : (i8) -> i8
  %late = "test.use"(%early) : (i8) -> i8
  "test.jump"()[^1] : () -> ()
^2:
  "test.end"() : () -> ()
}) : () -> ()
#here = loc("a.v":3:4)
