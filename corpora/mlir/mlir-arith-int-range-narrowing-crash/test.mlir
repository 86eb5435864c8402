// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg,arith-int-range-narrowing{int-bitwidths-supported=8,16,32}))"

func.func @main(%0: tensor<1xi8>, %1: tensor<1x1x2x2xi8>, %2: tensor<1x2x2x2xi48>) -> (tensor<1x1x2x2xi8>, tensor<1x2x2x2xi16>) {
  %3 = "tosa.clamp"(%1) {min_val = -128 : i8, max_val = 72 : i8, nan_mode = #tosa.nan_mode<PROPAGATE>} : (tensor<1x1x2x2xi8>) -> (tensor<1x1x2x2xi8>)
  %4 = "tosa.const"() {values = dense<16384> : tensor<1xi16>} : () -> tensor<1xi16>
  %5 = "tosa.const"() {values = dense<0> : tensor<1xi48>} : () -> tensor<1xi48>
  %6 = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %7 = "tosa.rescale"(%2, %4, %0, %5, %6) {scale32 = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x2x2x2xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi16>) -> (tensor<1x2x2x2xi16>)
  "func.return"(%3, %7) : (tensor<1x1x2x2xi8>, tensor<1x2x2x2xi16>) -> ()
}
