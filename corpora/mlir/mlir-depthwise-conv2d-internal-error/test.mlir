// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-optional-decompositions),tosa-validate)"

func.func @main(%0: tensor<1x1x2x2xi16>) -> (tensor<1x1x2x2xi48>) {
  %1 = "tosa.const"() {values = dense<[[[[0], [-1]]]]> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
  %2 = "tosa.const"() {values = dense<-16330> : tensor<1xi48>} : () -> tensor<1xi48>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.depthwise_conv2d"(%0, %1, %2, %3, %4) {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i48} : (tensor<1x1x2x2xi16>, tensor<1x1x2x1xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> (tensor<1x1x2x2xi48>)
  "func.return"(%5) : (tensor<1x1x2x2xi48>) -> ()
}
