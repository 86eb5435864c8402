// RUN: mlir-opt %s --pass-pipeline="builtin.module(tosa-to-mlprogram,func.func(tosa-to-linalg),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | env GLIBC_TUNABLES=glibc.malloc.perturb=90:glibc.malloc.tcache_count=0 mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils --fast-isel --optimize-regalloc=false --opt-bisect-limit=0 --opt-bisect-verbose=false \
// RUN: | FileCheck %s

"tosa.variable"() {sym_name = "variable0", type = f16, var_shape = dense<2> : tensor<3xindex>, initial_value = dense<[[[0x5AF9, 0xDC02], [0xD4AB, 0xD9BF]], [[0x579D, 0x572F], [0xD368, 0x5209]]]> : tensor<2x2x2xf16>} : () -> ()
func.func @main(%0: tensor<2x2x2xf16>) -> (tensor<2x2x2xf16>, tensor<2x2x2xf16>) {
  %1 = "tosa.const"() {values = dense<0x0> : tensor<1xf16>} : () -> tensor<1xf16>
  %2 = "tosa.const"() {values = dense<0x0> : tensor<1xf16>} : () -> tensor<1xf16>
  %3 = "tosa.negate"(%0, %1, %2) : (tensor<2x2x2xf16>, tensor<1xf16>, tensor<1xf16>) -> (tensor<2x2x2xf16>)
  "tosa.variable_write"(%3) {name = "variable0"} : (tensor<2x2x2xf16>) -> ()
  %4 = "tosa.variable_read"() {name = "variable0"} : () -> (tensor<2x2x2xf16>)
  "func.return"(%3, %4) : (tensor<2x2x2xf16>, tensor<2x2x2xf16>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<0x0> : tensor<2x2x2xf16>
  %outputs:2 = func.call @main(%input0) : (tensor<2x2x2xf16>) -> (tensor<2x2x2xf16>, tensor<2x2x2xf16>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %element = tensor.extract %outputs#1[%i0, %i1, %i2] : tensor<2x2x2xf16>
  // The specification allows -0 to 0.
  %value = arith.extf %element : f16 to f64
  vector.print %value : f64
  %low = arith.constant 0x8000000000000000 : f64
  %high = arith.constant 0x0000000000000000 : f64
  %above = arith.cmpf oge, %value, %low : f64
  %below = arith.cmpf ole, %value, %high : f64
  %allowed = arith.andi %above, %below : i1
  %found = arith.extui %allowed : i1 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}1{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
