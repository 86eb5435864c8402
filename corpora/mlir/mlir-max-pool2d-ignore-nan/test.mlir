// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg-named),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,lower-affine,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x1x1x6xf32>) -> (tensor<1x1x1x6xf32>) {
  %1 = "tosa.max_pool2d"(%0) {kernel = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<1x1x1x6xf32>) -> (tensor<1x1x1x6xf32>)
  "func.return"(%1) : (tensor<1x1x1x6xf32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<[[[[0x0, 0x0, 0x0, 0x0, 0x0, 0x7FC00000]]]]> : tensor<1x1x1x6xf32>
  %outputs:1 = func.call @main(%input0) : (tensor<1x1x1x6xf32>) -> (tensor<1x1x1x6xf32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 5 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x1x1x6xf32>
  // The specification allows NaN.
  %value = arith.extf %element : f32 to f64
  vector.print %value : f64
  %low = arith.constant 0x7ff0000000000000 : f64
  %high = arith.constant 0xfff0000000000000 : f64
  %above = arith.cmpf uge, %value, %low : f64
  %below = arith.cmpf ule, %value, %high : f64
  %allowed = arith.andi %above, %below : i1
  %found = arith.extui %allowed : i1 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}1{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
