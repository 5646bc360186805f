// Modules in custom syntax, which `mlir-opt` prints in generic form for the tests.

// arith, cf, scf, math, index, complex, ub
func.func @control(%n: index, %x: f32, %k: i32) -> (f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = index.constant 1
  %inf = arith.constant 0x7F800000 : f32
  %wide = arith.constant 340282366920938463463374607431768211455 : i128
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %k) -> (f32, i32) {
    %less = arith.cmpf olt, %a, %inf fastmath<nnan, ninf> : f32
    %s = scf.if %less -> f32 {
      %e = math.exp %a : f32
      scf.yield %e : f32
    } else {
      %z = complex.create %a, %x : complex<f32>
      %m = complex.abs %z : complex<f32>
      scf.yield %m : f32
    }
    %t = arith.addi %b, %k overflow<nsw> : i32
    scf.yield %s, %t : f32, i32
  }
  %w = scf.while (%v = %k) : (i32) -> i32 {
    %go = arith.cmpi slt, %v, %r#1 : i32
    scf.condition(%go) %v : i32
  } do {
  ^bb0(%v: i32):
    %p = ub.poison : i32
    scf.yield %p : i32
  }
  cf.switch %w : i32, [default: ^late(%k : i32), 1: ^early, 2: ^late(%w : i32)]
^late(%q: i32):
  return %r#0, %q : f32, i32
^early:
  cf.br ^late(%r#1 : i32)
}

// -----
// affine, memref, vector
#shifted = affine_map<(d0)[s0] -> (d0 floordiv 2 + s0)>
#inside = affine_set<(d0)[s0] : (d0 - 1 >= 0, -d0 + s0 >= 0, d0 mod 2 == 0)>
memref.global "private" constant @table : memref<2x2xf16> = dense<[[1.0, -2.5], [0.0, 65504.0]]>
func.func @loops(%m: memref<?x8xf32, strided<[8, 1], offset: ?>, 1>, %n: index) -> vector<[4]xf32> {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %n step 2 {
    %j = affine.apply #shifted(%i)[%n]
    affine.if #inside(%i)[%n] {
      %v = vector.transfer_read %m[%i, %j], %zero {in_bounds = [true]} : memref<?x8xf32, strided<[8, 1], offset: ?>, 1>, vector<8xf32>
      %s = vector.reduction <add>, %v : vector<8xf32> into f32
      affine.store %s, %m[%i, 3] : memref<?x8xf32, strided<[8, 1], offset: ?>, 1>
    }
  }
  %all = arith.constant dense<1.5> : vector<[4]xf32>
  return %all : vector<[4]xf32>
}

// -----
// linalg, tensor, bufferization, sparse_tensor, quant, and a resource
#csr = #sparse_tensor.encoding<{map = (d0, d1) -> (d0 : dense, d1 : compressed)}>
!q = !quant.uniform<i8<-127:127>:f32, 0.5:3>
func.func @tensors(%a: tensor<4x?xf32, #csr>, %u: tensor<*xf32>, %q: tensor<2x!q>) -> (tensor<3xi32>, tensor<4xf32>, tensor<f64>) {
  %blob = arith.constant dense_resource<weights> : tensor<3xi32>
  %one = arith.constant dense<1.0> : tensor<f64>
  %none = arith.constant dense<> : tensor<0xi1>
  %few = arith.constant sparse<[[0], [2]], [1, 5]> : tensor<4xi16>
  %out = bufferization.alloc_tensor() : tensor<4xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<4x?xf32, #csr>) outs(%out : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    %s = arith.addf %x, %y : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  %rank = tensor.rank %u : tensor<*xf32>
  return %blob, %sum, %one : tensor<3xi32>, tensor<4xf32>, tensor<f64>
}
{-#
  dialect_resources: { builtin: { weights: "0x04000000010000000200000003000000" } }
#-}

// -----
// tosa, shape, ml_program
ml_program.global private mutable @state(dense<4> : tensor<4xi32>) : tensor<4xi32>
func.func @network(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, !shape.shape) {
  %c = "tosa.const"() <{values = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %y = tosa.add %x, %c : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %t = tosa.transpose %y {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %s = shape.shape_of %t : tensor<3x2xf32> -> !shape.shape
  return %t, %s : tensor<3x2xf32>, !shape.shape
}

// -----
// gpu, async, omp
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fill(%m: memref<8xf32>) workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>>) kernel {
      %i = gpu.thread_id x
      gpu.barrier
      gpu.return
    }
  }
  func.func @host(%m: memref<8xf32>, %n: index) {
    gpu.launch_func @kernels::@fill blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<8xf32>)
    %token, %value = async.execute -> !async.value<index> {
      async.yield %n : index
    }
    omp.parallel {
      omp.barrier
      omp.terminator
    }
    return
  }
}

// -----
// spirv
spirv.module Logical GLSL450 {
  spirv.func @choose(%c: i1, %x: si32) -> si32 "None" {
    %one = spirv.Constant 1 : si32
    %big = spirv.Constant 4294967295 : ui32
    spirv.BranchConditional %c [3, 5], ^yes, ^end(%x : si32)
  ^yes:
    %y = spirv.IAdd %x, %one : si32
    spirv.Branch ^end(%y : si32)
  ^end(%r: si32):
    spirv.ReturnValue %r : si32
  }
}

// -----
// emitc, pdl, transform
emitc.include <"stdio.h">
emitc.func @say(%x: !emitc.ptr<!emitc.opaque<"std::map<int, char> >">>) {
  emitc.call_opaque "puts"() {args = [#emitc.opaque<"\"a -> b\\n\"">]} : () -> ()
  emitc.return
}
pdl.pattern @drop : benefit(2) {
  %x = pdl.operand
  %root = pdl.operation "test.copy"(%x : !pdl.value)
  pdl.rewrite %root {
    pdl.erase %root
  }
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.op<"linalg.matmul">
    transform.yield
  }
}

// -----
// llvm, with debug information and exceptions
#file = #llvm.di_file<"ü.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#program = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, subprogramFlags = Definition>
llvm.func @may_throw() -> i32
llvm.func @personality(...) -> i32
llvm.func @f() -> i32 attributes {personality = @personality} {
  %one = llvm.mlir.constant(1 : index) : i32
  %r = llvm.invoke @may_throw() to ^fine unwind ^caught : () -> i32 loc(callsite("g"("a.c":1:2) at "b.c":3:4))
^fine:
  llvm.return %r : i32
^caught:
  %e = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.return %one : i32
} loc(fused<#program>["ü.c":1:1])
