// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-scf))"

func.func @main(%0: tensor<3x1x1xf16>) -> (tensor<3x1x1xf16>) {
  %1 = "tosa.const"() {values = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  %2 = "tosa.cond_if"(%1, %0) ({
  ^bb0(%3: tensor<3x1x1xf16>):
    %4 = "tosa.identity"(%3) : (tensor<3x1x1xf16>) -> (tensor<3x1x1xf16>)
    "tosa.yield"(%4) : (tensor<3x1x1xf16>) -> ()
  }, {
  ^bb0(%5: tensor<3x1x1xf16>):
    %6 = "tosa.identity"(%5) : (tensor<3x1x1xf16>) -> (tensor<3x1x1xf16>)
    "tosa.yield"(%6) : (tensor<3x1x1xf16>) -> ()
  }) : (tensor<1xi1>, tensor<3x1x1xf16>) -> (tensor<3x1x1xf16>)
  "func.return"(%2) : (tensor<3x1x1xf16>) -> ()
}
