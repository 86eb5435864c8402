// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale use-32-bit}))"

func.func @main(%0: tensor<1xi16>, %1: tensor<1x2x2x1x2xi32>) -> (tensor<1x2x2x1x2xi8>) {
  %2 = "tosa.const"() {values = dense<20> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.rescale"(%1, %0, %2, %3, %4) {scale32 = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x2x2x1x2xi32>, tensor<1xi16>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x2x2x1x2xi8>)
  "func.return"(%5) : (tensor<1x2x2x1x2xi8>) -> ()
}
