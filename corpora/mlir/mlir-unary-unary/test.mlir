// RUN: mlir-opt %s --pass-pipeline="builtin.module(canonicalize,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x1x2x2xi8>) -> (tensor<1x1x2x2xi8>) {
  %1 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %2 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.negate"(%0, %1, %2) : (tensor<1x1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2x2xi8>)
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %6 = "tosa.negate"(%3, %4, %5) : (tensor<1x1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2x2xi8>)
  "func.return"(%6) : (tensor<1x1x2x2xi8>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<-128> : tensor<1x1x2x2xi8>
  %outputs:1 = func.call @main(%input0) : (tensor<1x1x2x2xi8>) -> (tensor<1x1x2x2xi8>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x1x2x2xi8>
  %found = arith.extsi %element : i8 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-127{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
