// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x1x1x1xf32>) -> (tensor<1x3x4x1xf32>) {
  %1 = "tosa.const"() {values = dense<0x3FFE2000> : tensor<1x1x1x1xf32>} : () -> tensor<1x1x1x1xf32>
  %2 = "tosa.const"() {values = dense<0xC12AC000> : tensor<1xf32>} : () -> tensor<1xf32>
  %3 = "tosa.const"() {values = dense<0x0> : tensor<1xf32>} : () -> tensor<1xf32>
  %4 = "tosa.const"() {values = dense<0x0> : tensor<1xf32>} : () -> tensor<1xf32>
  %5 = "tosa.transpose_conv2d"(%0, %1, %2, %3, %4) {out_pad = array<i64: 2, 0, 1, 2>, stride = array<i64: 1, 2>, local_bound = true, acc_type = f32} : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x3x4x1xf32>)
  "func.return"(%5) : (tensor<1x3x4x1xf32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<0xFF800000> : tensor<1x1x1x1xf32>
  %outputs:1 = func.call @main(%input0) : (tensor<1x1x1x1xf32>) -> (tensor<1x3x4x1xf32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 2 : index
  %i2 = arith.constant 2 : index
  %i3 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x3x4x1xf32>
  // The specification allows -10.671883 to -10.671867.
  %value = arith.extf %element : f32 to f64
  vector.print %value : f64
  %low = arith.constant 0xc025580110000000 : f64
  %high = arith.constant 0xc02557fef0000000 : f64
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
