// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-reduce-transposes))"

func.func @main() -> (tensor<1x1x3x1xi1>) {
  %0 = "tosa.const"() {values = dense<[[[[true]], [[true]], [[false]]]]> : tensor<1x3x1x1xi1>} : () -> tensor<1x3x1x1xi1>
  %1 = "tosa.transpose"(%0) {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x1x1xi1>) -> (tensor<1x1x3x1xi1>)
  "func.return"(%1) : (tensor<1x1x3x1xi1>) -> ()
}
