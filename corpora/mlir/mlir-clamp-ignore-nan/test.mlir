// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-layerwise-constant-fold),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x2x1x3xf32>) -> (tensor<1x2x1x3xf32>) {
  %1 = "tosa.clamp"(%0) {min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<1x2x1x3xf32>) -> (tensor<1x2x1x3xf32>)
  "func.return"(%1) : (tensor<1x2x1x3xf32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<[[[[0x40000000, 0x0, 0x40000000]], [[0x0, 0x40000000, 0x7FC00000]]]]> : tensor<1x2x1x3xf32>
  %outputs:1 = func.call @main(%input0) : (tensor<1x2x1x3xf32>) -> (tensor<1x2x1x3xf32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 2 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3] : tensor<1x2x1x3xf32>
  %bits = arith.bitcast %element : f32 to i32
  %found = arith.extsi %bits : i32 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}-8388608{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
