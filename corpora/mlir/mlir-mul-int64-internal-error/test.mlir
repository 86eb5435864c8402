// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg))"

func.func @main(%0: tensor<1x2x2xi64>, %1: tensor<1xi8>) -> (tensor<2x2x2xi64>) {
  %2 = "tosa.const"() {values = dense<[[[0]], [[-8]]]> : tensor<2x1x1xi64>} : () -> tensor<2x1x1xi64>
  %3 = "tosa.mul"(%0, %2, %1) : (tensor<1x2x2xi64>, tensor<2x1x1xi64>, tensor<1xi8>) -> (tensor<2x2x2xi64>)
  "func.return"(%3) : (tensor<2x2x2xi64>) -> ()
}
