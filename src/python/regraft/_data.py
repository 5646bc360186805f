"""The values of the rule language that Python lacks. They are plain data, and belong to no graph."""

import enum
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Final, Self


class Unknown(enum.Enum):
    """The language's unknown: a fact that is not known, or an attribute that only its file format understands."""

    UNKNOWN = enum.auto()

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown.UNKNOWN


class Symbol(str):
    """A dimension that is no number, such as `N` or `2*N+1`."""

    __slots__ = ()


class Op(str):
    """An operator as a value, as `$f` binds it."""

    __slots__ = ()


class Opaque(str):
    """A type or an attribute that compiler IR has only as text, such as `!llvm.ptr` or `@puts`."""

    __slots__ = ()


@dataclass(frozen=True)
class Type:
    """`Type("f32", [2, "N"])`. None stands for a dtype, a shape or a dimension that is not known."""

    dtype: str | None = None
    shape: Sequence[int | str | None] | None = None
    """It is kept as a tuple, and is empty for a scalar."""
    spelling: str | None = field(default=None, kw_only=True)
    """Only where those two do not say all, as for `sequence(f32[2])` or `!llvm.ptr`."""

    def __post_init__(self) -> None:
        if not isinstance(self.dtype, str | None):
            raise TypeError(f"a dtype is a name such as 'f32', not {self.dtype!r}")
        if isinstance(self.shape, str | int):
            raise TypeError(f"a shape is a sequence of dimensions, such as [{self.shape!r}]")
        if self.shape is not None:
            object.__setattr__(self, "shape", tuple(self.shape))

    def __str__(self) -> str:
        if self.spelling or self.shape is None:
            return self.spelling or self.dtype or "?"
        return f"{self.dtype or '?'}[{', '.join('?' if size is None else str(size) for size in self.shape)}]"


# In the letters of `struct`.
_CODES = {"bool": "?", "f16": "e", "f32": "f", "f64": "d"} | {
    f"{sign}{8 << index}": code for sign, codes in [("i", "bhiq"), ("u", "BHIQ")] for index, code in enumerate(codes)
}


def _dtype_of(view: memoryview) -> str:
    code, bits = view.format.lstrip("@=<"), 8 * view.itemsize
    if code == "?":
        return "bool"
    for prefix, codes in [("f", "efd"), ("i", "bhilq"), ("u", "BHILQ"), ("complex", ["Zf", "Zd"])]:
        if code in list(codes):
            return f"{prefix}{bits}"
    raise TypeError(f"a tensor holds little-endian numbers, not elements of the format {view.format!r}")


@dataclass(frozen=True)
class Tensor:
    """The contents of a constant. `numpy.asarray` takes it."""

    dtype: str
    shape: Sequence[int]
    data: bytes | tuple[str, ...] = field(repr=False)
    """Row-major and little-endian; for the dtype `string`, the strings."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(self.shape))

    @classmethod
    def of(cls, array: Any) -> Self:
        """A copy of a NumPy array, or of anything else that has a buffer of numbers."""
        with memoryview(array) as view:
            return cls(_dtype_of(view), view.shape or (), view.tobytes())

    def tolist(self) -> list[Any]:
        """All elements, as one flat list."""
        if isinstance(self.data, tuple):
            return list(self.data)
        if self.dtype == "bf16":
            widened = bytearray(2 * len(self.data))
            widened[2::4], widened[3::4] = self.data[::2], self.data[1::2]
            return Tensor("f32", self.shape, bytes(widened)).tolist()
        return list(struct.unpack(f"<{math.prod(self.shape)}{self._code()}", self.data))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if isinstance(self.data, tuple) or self.dtype == "bf16":
            flat = numpy.array(self.tolist(), "f" if self.dtype == "bf16" else object)
        else:
            code = {"complex64": "c8", "complex128": "c16"}.get(self.dtype) or self._code()
            flat = numpy.frombuffer(self.data, f"<{code}")
        return flat.reshape(self.shape).astype(dtype or flat.dtype, copy=bool(copy))

    def _code(self) -> str:
        if self.dtype in _CODES:
            return _CODES[self.dtype]
        if self.dtype[0] in "iu" and len(self.data) == 8 * math.prod(self.shape):  # other widths are kept in 64 bits
            return _CODES[f"{self.dtype[0]}64"]
        raise TypeError(f"the elements of {self.dtype} can be had only as the bytes in `data`")
