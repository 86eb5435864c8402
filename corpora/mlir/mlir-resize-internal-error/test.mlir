// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg))"

func.func @main(%0: tensor<1x1x1x1xi16>) -> (tensor<1x1x1x1xi48>) {
  %1 = "tosa.const_shape"() {values = dense<[8, 4, 5, 9]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = "tosa.const_shape"() {values = dense<[1, -2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = "tosa.resize"(%0, %1, %2, %2) {mode = #tosa.resize_mode<BILINEAR>} : (tensor<1x1x1x1xi16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<1x1x1x1xi48>)
  "func.return"(%3) : (tensor<1x1x1x1xi48>) -> ()
}
