// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<2x2x2xf32>) -> (tensor<2x2x2xf32>) {
  %1, %2 = "tosa.rfft2d"(%0) {local_bound = false} : (tensor<2x2x2xf32>) -> (tensor<2x2x2xf32>, tensor<2x2x2xf32>)
  "func.return"(%2) : (tensor<2x2x2xf32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<[[[0x3F800000, 0x3F800000], [0xC0E00000, 0x40400000]], [[0x40A00000, 0x41000000], [0xC0E00000, 0x41000000]]]> : tensor<2x2x2xf32>
  %outputs:1 = func.call @main(%input0) : (tensor<2x2x2xf32>) -> (tensor<2x2x2xf32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 1 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2] : tensor<2x2x2xf32>
  // The specification allows -2.8211864e-37 to 2.8211864e-37.
  %value = arith.extf %element : f32 to f64
  vector.print %value : f64
  %low = arith.constant 0xb858000010000000 : f64
  %high = arith.constant 0x3858000010000000 : f64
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
