// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg-named,tosa-to-arith{include-apply-rescale}),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},func.func(convert-linalg-to-affine-loops,affine-loop-fusion),lower-affine,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x2x4x4x1xi8>) -> (tensor<1x1x3x4x2xi32>) {
  %1 = "tosa.const"() {values = dense<[[[[[-2]], [[-3]]], [[[7]], [[6]]]], [[[[3]], [[-2]]], [[[-2]], [[-4]]]]]> : tensor<2x2x2x1x1xi8>} : () -> tensor<2x2x2x1x1xi8>
  %2 = "tosa.const"() {values = dense<[-7, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.conv3d"(%0, %1, %2, %3, %4) {pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>, local_bound = false, acc_type = i32} : (tensor<1x2x4x4x1xi8>, tensor<2x2x2x1x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x3x4x2xi32>)
  "func.return"(%5) : (tensor<1x1x3x4x2xi32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<[[[[[0], [4], [0], [-4]], [[-5], [0], [0], [-9]], [[-9], [9], [0], [-4]], [[-1], [7], [0], [2]]], [[[0], [4], [0], [-4]], [[-5], [0], [0], [-9]], [[-9], [9], [0], [-4]], [[-1], [7], [0], [2]]]]]> : tensor<1x2x4x4x1xi8>
  %outputs:1 = func.call @main(%input0) : (tensor<1x2x4x4x1xi8>) -> (tensor<1x1x3x4x2xi32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 0 : index
  %i4 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3, %i4] : tensor<1x1x3x4x2xi32>
  %found = arith.extsi %element : i32 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-22{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
