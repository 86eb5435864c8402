"""LiteRT's reference kernels."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from peers import each_invocation


class Reference:
    def __init__(self, model):
        self.interpreter = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
        self.interpreter.allocate_tensors()
        self.inputs = self.interpreter.get_input_details()

    def run(self, inputs):
        return each_invocation(self.invoke, inputs, len(self.inputs[0]["shape"]))

    def invoke(self, inputs):
        for details, values in zip(self.inputs, inputs, strict=True):
            self.interpreter.set_tensor(details["index"], np.asarray(values).view(details["dtype"]))
        self.interpreter.invoke()
        return [self.interpreter.get_tensor(details["index"]) for details in self.interpreter.get_output_details()]
