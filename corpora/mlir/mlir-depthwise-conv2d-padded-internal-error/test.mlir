// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions))"

func.func @main(%0: tensor<1x1x1x1xi8>) -> (tensor<1x8x1x1xi32>) {
  %1 = "tosa.const"() {values = dense<5> : tensor<1x1x1x1xi8>} : () -> tensor<1x1x1x1xi8>
  %2 = "tosa.const"() {values = dense<-194> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.depthwise_conv2d"(%0, %1, %2, %3, %4) {pad = array<i64: 4, 3, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32} : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x8x1x1xi32>)
  "func.return"(%5) : (tensor<1x8x1x1xi32>) -> ()
}
