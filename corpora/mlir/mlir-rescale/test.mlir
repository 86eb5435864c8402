// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale}),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<2xi8>, %1: tensor<1x2x2x2xi32>) -> (tensor<1x2x2x2xi8>) {
  %2 = "tosa.const"() {values = dense<[1099330667, 1331538214]> : tensor<2xi32>} : () -> tensor<2xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %4 = "tosa.const"() {values = dense<-20> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.rescale"(%1, %2, %0, %3, %4) {scale32 = true, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x2x2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x2x2x2xi8>)
  "func.return"(%5) : (tensor<1x2x2x2xi8>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<35> : tensor<2xi8>
  %input1 = arith.constant dense<[[[[-347, -895], [-347, -895]], [[-347, -895], [-347, -895]]]]> : tensor<1x2x2x2xi32>
  %outputs:1 = func.call @main(%input0, %input1) : (tensor<2xi8>, tensor<1x2x2x2xi32>) -> (tensor<1x2x2x2xi8>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x2x2x2xi8>
  %found = arith.extsi %element : i8 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-31{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
