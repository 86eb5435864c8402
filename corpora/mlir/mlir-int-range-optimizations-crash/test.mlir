// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},func.func(convert-linalg-to-affine-loops,affine-loop-tile{tile-size=3},int-range-optimizations))"

func.func @main(%0: tensor<1x4xi32>, %1: tensor<1x4xi32>) -> (tensor<1x4xi1>) {
  %2 = "tosa.equal"(%1, %0) : (tensor<1x4xi32>, tensor<1x4xi32>) -> (tensor<1x4xi1>)
  "func.return"(%2) : (tensor<1x4xi1>) -> ()
}
