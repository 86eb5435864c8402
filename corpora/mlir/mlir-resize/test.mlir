// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x1x2x2xi8>) -> (tensor<1x1x2x2xi32>) {
  %1 = "tosa.const_shape"() {values = dense<[1, 2, 5, 10]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = "tosa.const_shape"() {values = dense<[0, -4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = "tosa.const_shape"() {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %4 = "tosa.resize"(%0, %1, %2, %3) {mode = #tosa.resize_mode<BILINEAR>} : (tensor<1x1x2x2xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<1x1x2x2xi32>)
  "func.return"(%4) : (tensor<1x1x2x2xi32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<[[[[-6, 5], [8, 8]]]]> : tensor<1x1x2x2xi8>
  %outputs:1 = func.call @main(%input0) : (tensor<1x1x2x2xi8>) -> (tensor<1x1x2x2xi32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 0 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x1x2x2xi32>
  %found = arith.extsi %element : i32 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-30{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
