// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-arith{include-apply-rescale}),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main() -> (tensor<1x1x2x1xi32>) {
  %0 = "tosa.const"() {values = dense<-6> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
  %1 = "tosa.const"() {values = dense<1> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
  %2 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi8>) -> (tensor<1x1x2x1xi32>)
  "func.return"(%3) : (tensor<1x1x2x1xi32>) -> ()
}

func.func @entry() {
  %outputs:1 = func.call @main() : () -> (tensor<1x1x2x1xi32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x1x2x1xi32>
  %found = arith.extsi %element : i32 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-6{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
