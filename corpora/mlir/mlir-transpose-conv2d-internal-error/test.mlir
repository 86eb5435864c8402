// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions))"

func.func @main(%0: tensor<1x1x1x1xi8>) -> (tensor<1x1x1x3xi32>) {
  %1 = "tosa.const"() {values = dense<[[[[1]]], [[[7]]], [[[-5]]]]> : tensor<3x1x1x1xi4>} : () -> tensor<3x1x1x1xi4>
  %2 = "tosa.const"() {values = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi4>} : () -> tensor<1xi4>
  %5 = "tosa.transpose_conv2d"(%0, %1, %2, %3, %4) {out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 3, 1>, local_bound = false, acc_type = i32} : (tensor<1x1x1x1xi8>, tensor<3x1x1x1xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> (tensor<1x1x1x3xi32>)
  "func.return"(%5) : (tensor<1x1x1x3xi32>) -> ()
}
