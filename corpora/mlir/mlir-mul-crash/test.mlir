// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg))"

func.func @main(%0: tensor<1xi8>, %1: tensor<i32>) -> (tensor<i32>) {
  %2 = "tosa.const"() {values = dense<-160> : tensor<i32>} : () -> tensor<i32>
  %3 = "tosa.mul"(%1, %2, %0) : (tensor<i32>, tensor<i32>, tensor<1xi8>) -> (tensor<i32>)
  "func.return"(%3) : (tensor<i32>) -> ()
}
