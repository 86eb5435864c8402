"""A compiled model on the simulator, behind the methods of LiteRT's `Interpreter`."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import Array, from_raw, to_raw
from ._cases import Hazard, StrPath, checked_seed, hazards_in
from ._errors import BadInput, Unsupported


class HazardWarning(UserWarning):
    """The command stream breaks a rule of the NPU, so a board may give other results."""


class Interpreter:
    """Runs a .tflite, .npz or .pte file or a C array of one, with its state kept from one `invoke` to the next.

    Only the inputs and outputs have an index. LiteRT's options for threads, delegates and kernels are taken and
    ignored. `seed` decides the noise in unwritten memory.
    """

    def __init__(
        self,
        model_path: StrPath | None = None,
        model_content: bytes | None = None,
        experimental_delegates: object = None,
        num_threads: int | None = None,
        *,
        seed: int = 0,
        **experimental: object,
    ) -> None:
        if unknown := [name for name in experimental if not name.startswith("experimental_")]:
            raise TypeError(f"Interpreter() got an unexpected keyword argument '{unknown[0]}'")
        if (model_path is None) == (model_content is None):
            raise BadInput("give either model_path or model_content")
        file = bytes(model_content or b"") if model_path is None else _native.read_model(model_path)
        self._session = _native.Session(file, checked_seed(seed))
        self._input_count = len(self._session.details(True))
        self._tensors = [np.zeros(details["shape"], details["dtype"]) for details in self.get_tensor_details()]
        self.hazards: list[Hazard] = []
        """The rules that the stream has broken in any invocation so far."""

    def allocate_tensors(self) -> None:
        """Does nothing, since the tensors are there from the start."""

    def get_tensor_details(self) -> list[dict[str, Any]]:
        ends = self._session.details(True) + self._session.details(False)
        return [
            {
                "name": name.decode(errors="replace"),
                "index": index,
                "shape": np.array(shape, np.int32),
                "shape_signature": np.array(shape, np.int32),
                "dtype": np.dtype(f"{kind}{size}").type,
                "quantization": (scales[0], zero_points[0]) if len(scales) == len(zero_points) == 1 else (0.0, 0),
                "quantization_parameters": {
                    "scales": np.array(scales, np.float32),
                    "zero_points": np.array(zero_points, np.int32),
                    "quantized_dimension": axis,
                    "block_size": 0,
                },
                "sparsity_parameters": {},
            }
            for index, (name, kind, size, shape, scales, zero_points, axis) in enumerate(ends)
        ]

    def get_input_details(self) -> list[dict[str, Any]]:
        return self.get_tensor_details()[: self._input_count]

    def get_output_details(self) -> list[dict[str, Any]]:
        return self.get_tensor_details()[self._input_count :]

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor itself and not a copy, so that an input can be filled in place."""
        if not 0 <= tensor_index < len(self._tensors):
            raise BadInput(f"there is no input or output with the index {tensor_index}")
        return lambda: self._tensors[tensor_index]

    def get_tensor(self, tensor_index: int) -> Array:
        return self.tensor(tensor_index)().copy()

    def set_tensor(self, tensor_index: int, value: npt.ArrayLike) -> None:
        """As in LiteRT, the value must have exactly the tensor's type and shape."""
        own, given = self.tensor(tensor_index)(), np.asarray(value)
        if (given.dtype, given.shape) != (own.dtype, own.shape):
            raise BadInput(
                f"tensor {tensor_index} is {own.dtype}{list(own.shape)}, but {given.dtype}{list(given.shape)} is given"
            )
        own[...] = given

    def resize_tensor_input(self, input_index: int, tensor_size: Sequence[int], strict: bool = False) -> None:
        """Takes only the shape that the input has, since a compiled model's shapes are fixed."""
        if (shape := self.tensor(input_index)().shape) != tuple(tensor_size):
            raise Unsupported(f"the model is built for {list(shape)}, and cannot be resized to {list(tensor_size)}")

    def invoke(self) -> None:
        """Runs the model once. Each new hazard gives a `HazardWarning`."""
        outputs, hazards = self._session.invoke(to_raw(self._tensors[: self._input_count]))
        for own, values in zip(self._tensors[self._input_count :], from_raw(outputs), strict=True):
            own[...] = values
        for hazard in hazards_in(hazards):
            if hazard not in self.hazards:
                self.hazards.append(hazard)
                warnings.warn(f"{hazard.message} [{hazard.rule}]", HazardWarning, stacklevel=2)

    def reset_all_variables(self) -> None:
        """Makes the next invocation start from the initial state, of resource variables too."""
        self._session.reset()
