"""Small TFLite models, written with TensorFlow Lite's own schema."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int64": 4, "bool": 6, "int16": 7, "int8": 9}


def tensor(dtype, shape, scale=None, zero_point=0, data=None, axis=0):
    return {"dtype": dtype, "shape": shape, "scale": scale, "zero_point": zero_point, "data": data, "axis": axis}


def options(name, **fields):
    table = getattr(schema, f"{name}T")()
    vars(table).update(fields)
    return getattr(schema.BuiltinOptions, name), table


def write_model(path, layers, tensors, inputs, outputs):
    """A layer is its operator's name, the indices of its operands and results, and its options or None.

    A custom operator has bytes for its options.
    """
    model, graph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs, model.buffers, model.operatorCodes = 3, [graph], [schema.BufferT()], []
    graph.tensors, graph.operators, graph.inputs, graph.outputs = [], [], inputs, outputs
    for index, given in enumerate(tensors):
        stored, buffer = schema.TensorT(), schema.BufferT()
        stored.name, stored.shape, stored.type, stored.buffer = (
            f"t{index}",
            given["shape"],
            TYPES[given["dtype"]],
            index + 1,
        )
        if given["data"] is not None:
            buffer.data = np.frombuffer(np.asarray(given["data"], given["dtype"]).tobytes(), np.uint8)
        if given["scale"] is not None:
            stored.quantization = schema.QuantizationParametersT()
            stored.quantization.scale = np.atleast_1d(given["scale"]).tolist()
            stored.quantization.zeroPoint = [given["zero_point"]] * len(stored.quantization.scale)
            stored.quantization.quantizedDimension = given["axis"]
        model.buffers.append(buffer)
        graph.tensors.append(stored)
    for name, operands, results, table in layers:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        is_custom = isinstance(table, bytes | bytearray)
        code.builtinCode = getattr(schema.BuiltinOperator, "CUSTOM" if is_custom else name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator.opcodeIndex, operator.inputs, operator.outputs = len(model.operatorCodes), operands, results
        if is_custom:
            code.customCode, operator.customOptions = name, list(table)
        elif table:
            operator.builtinOptionsType, operator.builtinOptions = table
        model.operatorCodes.append(code)
        graph.operators.append(operator)
    return save_model(path, model)


def save_model(path, model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def load_model(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def write_layer(path, name, operands, result, table=None):
    """The operands without data are the model's inputs."""
    count = len(operands)
    inputs = [k for k in range(count) if operands[k]["data"] is None]
    return write_model(path, [(name, list(range(count)), [count], table)], [*operands, result], inputs, [count])


def weighted_layer(path, name, dtype, bias_type, weight_zero_point=0, per_channel=False, **fields):
    """A layer with int8 weights and 4 channels on each side, whose results use most of their range."""
    draw = np.random.default_rng(0)
    dense, depthwise = name == "FULLY_CONNECTED", name == "DEPTHWISE_CONV_2D"
    shape = [64, 4] if dense else [1, 8, 8, 4]
    kernel = [4, 4] if dense else [1 if depthwise else 4, 3, 3, 4]
    scales = np.array([0.011, 0.013, 0.017, 0.019] if per_channel else [0.013], np.float32)
    scale = np.float32(0.021)
    weights = tensor("int8", kernel, scales, weight_zero_point, draw.integers(-100, 100, kernel), 3 * depthwise)
    operands = [tensor(dtype, shape, scale), weights]
    if name == "TRANSPOSE_CONV":
        operands = [tensor("int32", [4], data=shape), *operands[::-1]]
    if bias_type:
        operands.append(tensor(bias_type, [4], scale * scales, data=draw.integers(-9000, 9000, 4)))
    if not dense:
        fields.update(strideW=1, strideH=1)
    if depthwise:
        fields.update(depthMultiplier=1)
    kind = {"CONV_2D": "Conv2D", "DEPTHWISE_CONV_2D": "DepthwiseConv2D", "TRANSPOSE_CONV": "TransposeConv"}
    table = options(kind.get(name, "FullyConnected") + "Options", **fields)
    return write_layer(path, name, operands, tensor(dtype, shape, 0.07), table)
