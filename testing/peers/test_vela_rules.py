"""Our compiler's streams against Vela's own codec and rules."""

import numpy as np
import pytest
from ethosu import mlw_codec
from ethosu.vela import api
from ethosu.vela.architecture_allocator import try_block_config
from ethosu.vela.architecture_features import Accelerator, Block, create_default_arch
from ethosu.vela.ethos_u55_regs.ethos_u55_regs import resampling_mode
from ethosu.vela.operation import Kernel, NpuBlockType
from ethosu.vela.tflite.Model import Model
from peers import U55_AND_U65, tosafuzz

KERNELS = {
    "CONV": NpuBlockType.ConvolutionMxN,
    "DEPTHWISE": NpuBlockType.ConvolutionDepthWise,
    "POOL": NpuBlockType.Pooling,
    "ELEMENTWISE": NpuBlockType.ElementWise,
}


def operations(compiled):
    """Each kernel operation's name, with the registers as they stand."""
    registers = {}
    for command in tosafuzz("show", compiled)[1]["commands"]:
        name = command["text"].split()[0]
        if name in KERNELS:
            yield name, dict(registers)
        registers[name] = command["data" if command["code"] & 0x4000 else "parameter"]


def constants(compiled):
    """Region 0, as Vela's reader finds it."""
    model = Model.GetRootAsModel(bytearray(compiled.read_bytes()), 0)
    graph = model.Subgraphs(0)
    assert graph.OperatorsLength() == 1
    operator = graph.Operators(0)
    assert model.OperatorCodes(operator.OpcodeIndex()).CustomCode() == b"ethos-u"
    assert operator.CustomOptionsAsNumpy().tolist() == [1, 4, 1]
    return model.Buffers(graph.Tensors(operator.Inputs(1)).Buffer()).DataAsNumpy().tobytes()


def convolution_text(weights, depthwise, bits, dilation, zero_point):
    """`weights` are [output channel][height][width][input channel]."""
    channels, height, width, depth = weights.shape
    stored = weights.transpose(1, 2, 0, 3) if depthwise else weights
    acc = "i32" if bits == 8 else "i48"
    size = f"{(height - 1) * dilation + 1},{(width - 1) * dilation + 1},{channels if depthwise else depth}"
    return f"""
        input %x: i{bits}[1,{size}]
        %c: {acc}[1,1,1,{channels}] = {"DEPTHWISE_" if depthwise else ""}CONV2D(
            %x, i8{list(stored.shape)}={stored.flatten().tolist()}, {acc}[1]=0, i{bits}[1]=0, i8[1]={zero_point})
            {{pad=[0,0,0,0], stride=[1,1], dilation=[{dilation},{dilation}], acc_type={acc}}}
        %y: i8[1,1,1,{channels}] = RESCALE(%c, i16[1]=1, i8[1]=9, {acc}[1]=0, i8[1]=0) {{rounding_mode=SINGLE_ROUND}}
        output(%y)"""


@pytest.mark.parametrize("npu", U55_AND_U65)
def test_velas_decoder_reads_our_weights_in_velas_order(tmp_path, npu):
    random = np.random.default_rng(U55_AND_U65.index(npu))
    accelerator = api.NpuAccelerator[npu.title().replace("-", "_")]
    cores = 2 if npu == "ethos-u65-512" else 1
    traversals = set()
    for _ in range(40):
        depthwise = random.random() < 0.3
        bits, dilation = int(random.choice([8, 16])), int(random.integers(1, 3))
        limit = int(random.choice([2, 8, 128]))
        zero_point = int(random.integers(-limit, limit))
        depth = 1 if depthwise else random.choice([3, 16, 20, 32, 64])
        weights = random.integers(-limit, limit, (random.integers(2, 70), *random.integers(1, 10, 2), depth))
        (tmp_path / "graph").write_text(convolution_text(weights, depthwise, bits, dilation, zero_point))
        tosafuzz("compile", tmp_path / "graph", "--npu", npu, "-o", tmp_path / "m.tflite")

        ((_, registers),) = operations(tmp_path / "m.tflite")
        traversal = api.NpuBlockTraversal["PART_KERNEL_FIRST" if registers["KERNEL_STRIDE"] & 4 else "DEPTH_FIRST"]
        traversals.add((depthwise, traversal))
        for core, name in enumerate(["WEIGHT", "WEIGHT1"][:cores]):
            ours = constants(tmp_path / "m.tflite")[registers[f"{name}_BASE"] :][: registers[f"{name}_LENGTH"]]
            block_depth = (registers["OFM_BLK_DEPTH_M1"] + cores - core) // cores
            volume = np.ascontiguousarray((weights - zero_point)[core::cores], np.int16)
            velas = api.npu_encode_weights(
                accelerator, volume, (dilation, dilation), bits, block_depth, depthwise, traversal
            )
            assert mlw_codec.decode(bytearray(ours)) == mlw_codec.decode(velas)
    assert len(traversals) == 3


def velas_layout(arch, name, r):
    """Vela's SHRAM layout for the operation's block, or None if that block is illegal."""
    ofm = Block(r["OFM_WIDTH_M1"] + 1, r["OFM_HEIGHT_M1"] + 1, r["OFM_DEPTH_M1"] + 1)
    block = Block(r["OFM_BLK_WIDTH_M1"] + 1, r["OFM_BLK_HEIGHT_M1"] + 1, r["OFM_BLK_DEPTH_M1"] + 1)
    assert block.depth % 16 == 0 or block.depth >= ofm.depth
    kernel, part_kernel = Kernel(1, 1), False
    if name != "ELEMENTWISE":
        bits = r["KERNEL_STRIDE"]
        strides = 1 + (bits & 1) + (bits >> 5 & 2), 1 + (bits >> 1 & 1) + (bits >> 8 & 2)
        kernel, part_kernel = Kernel(r["KERNEL_WIDTH_M1"] + 1, r["KERNEL_HEIGHT_M1"] + 1, *strides), bool(bits & 4)
    config = try_block_config(
        block,
        arch,
        KERNELS[name],
        # Vela may halve the accumulators of a one-row OFM. We never do, so hide that case from it.
        ofm_shape=Block(ofm.width, max(ofm.height, 2), ofm.depth),
        ifm_shape=Block(ofm.width, ofm.height, r["IFM_DEPTH_M1"] + 1),
        ifm2_shape=None,
        uses_scalar=False,
        ifm_bits=8 << (r["IFM_PRECISION"] >> 2 & 3),
        is_partkernel=part_kernel,
        kernel=kernel,
        lut_banks=2 if r["ACTIVATION"] else 0,
        scaled=True,
        ifm_resampling=resampling_mode.NONE,
    )
    return config and config.layout


@pytest.mark.parametrize("npu", U55_AND_U65)
def test_our_blocks_and_shram_layouts_are_velas(tmp_path, npu):
    arch = create_default_arch(Accelerator(npu))
    ops = "CONV2D,DEPTHWISE_CONV2D,AVG_POOL2D,MAX_POOL2D,RESCALE,CLAMP,TABLE,ADD,MUL,PAD"
    tosafuzz("gen", "--cases", 400, "--seed", U55_AND_U65.index(npu), "--ops", ops, "--out", tmp_path)
    seen = set()
    for case in sorted(tmp_path.iterdir()):
        status = tosafuzz("compile", case, "--npu", npu, "-o", case / "m.tflite", check=False)[0]
        assert status in (0, 5)
        for name, registers in operations(case / "m.tflite") if status == 0 else []:
            layout = velas_layout(arch, name, registers)
            assert layout, (case.name, name)
            assert (registers["IFM_IB_END"], registers["AB_START"]) == (layout.ib_end, layout.ab_start)
            assert name != "ELEMENTWISE" or registers["IFM2_IB_START"] == layout.ib_start2
            seen.add(name)
    assert seen == set(KERNELS)
