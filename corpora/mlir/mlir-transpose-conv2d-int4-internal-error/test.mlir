// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions),tosa-validate)"

func.func @main(%0: tensor<1x2x1x1xi8>) -> (tensor<1x4x1x1xi32>) {
  %1 = "tosa.const"() {values = dense<[[[[3]], [[1]], [[-3]]]]> : tensor<1x3x1x1xi4>} : () -> tensor<1x3x1x1xi4>
  %2 = "tosa.const"() {values = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi4>} : () -> tensor<1xi4>
  %5 = "tosa.transpose_conv2d"(%0, %1, %2, %3, %4) {out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, local_bound = false, acc_type = i32} : (tensor<1x2x1x1xi8>, tensor<1x3x1x1xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> (tensor<1x4x1x1xi32>)
  "func.return"(%5) : (tensor<1x4x1x1xi32>) -> ()
}
