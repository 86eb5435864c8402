"""TensorFlow Lite Micro's reference kernels, without tosafuzz's own target."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from peers import each_invocation
from tflite_micro import runtime


def micro(model, inputs):
    """Returns None if the runtime refuses the model."""
    graph = schema.Model.GetRootAs(model.read_bytes()).Subgraphs(0)

    def invoke(inputs):
        for k, values in enumerate(inputs):
            interpreter.set_input(np.asarray(values).view(interpreter.get_input_details(k)["dtype"]), k)
        interpreter.invoke()
        return [interpreter.get_output(k) for k in range(graph.OutputsLength())]

    try:
        interpreter = runtime.Interpreter.from_file(str(model), arena_size=64 << 20)
        return each_invocation(invoke, inputs, graph.Tensors(graph.Inputs(0)).ShapeLength())
    except RuntimeError:
        return None
