"""Exports the programs in this folder, each with eight inputs and the results of PyTorch's quantised network.

It needs `executorch[ethos-u]==1.5.1`, which is too large to install for every test run.
"""

import contextlib
import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

HERE = Path(__file__).resolve().parent


class Residual(nn.Module):
    """It has two inputs and two outputs."""

    def __init__(self):
        super().__init__()
        self.depthwise, self.pointwise = nn.Conv2d(4, 4, 3, padding=1, groups=4), nn.Conv2d(4, 4, 1)

    def forward(self, x, y):
        total = self.pointwise(torch.relu(self.depthwise(x))) + y
        return total, torch.sigmoid(nn.functional.max_pool2d(total, 2))


def export(name, network, shapes, npu, left_on_cpu=None):
    batches = [torch.randn(8, *shape) for shape in shapes]
    samples = list(zip(*batches, strict=True))
    spec = EthosUCompileSpec(npu)
    folder = Path("intermediates")  # The program holds this path.
    spec.dump_intermediate_artifacts_to(str(folder))
    quantizer = EthosUQuantizer(spec)
    quantizer.set_global(get_symmetric_quantization_config())
    if left_on_cpu:
        quantizer.set_module_type(left_on_cpu, None)
    observed = prepare_pt2e(torch.export.export(network.eval(), samples[0]).module(), quantizer)
    for sample in samples:
        observed(*sample)
    quantised = convert_pt2e(observed)

    results = [quantised(*sample) for sample in samples]
    results = [each if isinstance(each, tuple) else (each,) for each in results]
    arrays = {f"input{k}": batch.numpy() for k, batch in enumerate(batches)}
    arrays |= {f"output{k}": torch.stack(each).detach().numpy() for k, each in enumerate(zip(*results, strict=True))}
    np.savez_compressed(HERE / f"{name}.npz", **arrays)

    lowered = to_edge_transform_and_lower(
        torch.export.export(quantised, samples[0]),
        partitioner=[EthosUPartitioner(spec)],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    program = lowered.to_executorch(ExecutorchBackendConfig(extract_delegate_segments=bool(left_on_cpu)))
    (HERE / f"{name}.pte").write_bytes(program.buffer)
    if not left_on_cpu:
        shutil.copyfile(folder / "out.tosa", HERE / f"{name}.tosa")
    shutil.rmtree(folder)


def main():
    torch.manual_seed(1)
    # An average of an even number of values has ties, which PyTorch rounds to even and TOSA away from zero.
    layers = [nn.Conv2d(3, 6, 3), nn.ReLU(), nn.AvgPool2d(3), nn.Flatten(), nn.Linear(24, 10)]
    export("classifier", nn.Sequential(*layers), [(1, 3, 8, 8)], "ethos-u55-128")
    export("residual", Residual(), [(1, 4, 6, 6)] * 2, "ethos-u85-256")
    layers = [nn.Linear(12, 16), nn.Tanh(), nn.Linear(16, 8)]
    export("two_delegates", nn.Sequential(*layers), [(2, 12)], "ethos-u55-256", left_on_cpu=nn.Tanh)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
