// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions))"

func.func @main(%0: tensor<1xi4>, %1: tensor<1x1x1x2xi8>) -> (tensor<1x1x2x2xi32>) {
  %2 = "tosa.const"() {values = dense<[[[[2, -3], [-2, -1]], [[2, -3], [0, 2]], [[-1, 3], [-3, -2]]], [[[-3, 2], [-3, 0]], [[-2, 0], [0, -3]], [[-3, -2], [0, -1]]]]> : tensor<2x3x2x2xi4>} : () -> tensor<2x3x2x2xi4>
  %3 = "tosa.const"() {values = dense<-50> : tensor<1xi32>} : () -> tensor<1xi32>
  %4 = "tosa.const"() {values = dense<-101> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.transpose_conv2d"(%1, %2, %3, %4, %0) {out_pad = array<i64: 0, -2, 0, 0>, stride = array<i64: 1, 3>, local_bound = false, acc_type = i32} : (tensor<1x1x1x2xi8>, tensor<2x3x2x2xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> (tensor<1x1x2x2xi32>)
  "func.return"(%5) : (tensor<1x1x2x2xi32>) -> ()
}
