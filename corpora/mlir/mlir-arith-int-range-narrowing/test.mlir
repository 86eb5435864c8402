// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale},arith-int-range-narrowing{int-bitwidths-supported=8,16,32}),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x2x2xi8>) -> (tensor<1x2x2xi8>) {
  %1 = "tosa.const"() {values = dense<1778384896> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tosa.const"() {values = dense<31> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.rescale"(%0, %1, %2, %3, %4) {scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = true} : (tensor<1x2x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x2x2xi8>)
  "func.return"(%5) : (tensor<1x2x2xi8>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<0> : tensor<1x2x2xi8>
  %outputs:1 = func.call @main(%input0) : (tensor<1x2x2xi8>) -> (tensor<1x2x2xi8>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2] : tensor<1x2x2xi8>
  %found = arith.extsi %element : i8 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}0{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
