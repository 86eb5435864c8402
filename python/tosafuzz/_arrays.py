"""Between NumPy's arrays and those of the native module."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import BadInput

Array: TypeAlias = npt.NDArray[Any]
Arrays: TypeAlias = Array | np.generic | Sequence[npt.ArrayLike]
"""One array for each input or output, in order. Where there is only one, the array alone will do."""
RawArray: TypeAlias = tuple[str, int, list[int], bytes]


def to_raw(arrays: Arrays) -> list[RawArray]:
    if isinstance(arrays, np.ndarray | np.generic):
        arrays = [arrays]
    if not isinstance(arrays, Sequence) or isinstance(arrays, str | bytes):
        raise BadInput(f"expected a NumPy array or a list of them, but found {type(arrays).__name__}")
    raw: list[RawArray] = []
    for values in arrays:
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise BadInput(f"the values are no array: {error}") from None
        dtype = array.dtype
        if dtype.kind not in "biufV" or dtype.itemsize > 8 or dtype.names:
            raise BadInput(f"an array of {dtype} is no TOSA tensor")
        # The 8-bit floats of ml_dtypes, some of which call themselves kind "f", are taken as their bits.
        kind = "V" if dtype.kind == "f" and dtype.itemsize == 1 else dtype.kind
        little = array.byteswap() if dtype.byteorder == ">" else array
        raw.append((kind, dtype.itemsize, list(array.shape), little.tobytes()))
    return raw


def from_raw(raw: list[RawArray]) -> list[Array]:
    return [np.frombuffer(data, f"<{kind}{size}").reshape(shape).copy() for kind, size, shape, data in raw]
