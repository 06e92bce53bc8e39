from collections.abc import Callable, Sequence
from typing import Any, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

__all__ = [
    "LEAST_LIKELIHOOD",
    "Array",
    "Call",
    "Recording",
    "Stream",
    "__version__",
    "compare",
    "evaluate",
    "fill",
    "main",
    "timeline",
    "track",
]

__version__: str
LEAST_LIKELIHOOD: float

@type_check_only
class Output(TypedDict):
    shape: tuple[int, int, int]
    points: NDArray[np.floating[Any]]
    uncertainty: NDArray[np.floating[Any]]
    filled: NDArray[np.bool_]
    suspect: NDArray[np.bool_]
    report: str
    summary: str
    notes: list[str]

@type_check_only
class Contents(TypedDict):
    shape: tuple[int, int, int]
    points: NDArray[np.floating[Any]]
    confidence: NDArray[np.float32] | None
    labels: list[str]
    rate: float | None
    units: str | None
    faces: list[list[int]]
    notes: list[str]

@final
class Array:
    def __new__(
        cls,
        name: str,
        data: NDArray[np.uint8],
        dtype: str,
        shape: Sequence[int],
        like: Recording | None,
        labels: Sequence[str],
        cuts: Sequence[int],
    ) -> Self: ...

@final
class Call:
    def __new__(
        cls,
        flags: Sequence[tuple[str, bool | str | Array]],
        progress: Callable[[str, int, float, float], object] | None,
    ) -> Self: ...

@final
class Recording:
    @staticmethod
    def open(path: str, call: Call) -> tuple[Recording, Contents]: ...
    def write(self, path: str, points: Array, call: Call) -> list[str]: ...

@final
class Stream:
    def __new__(
        cls, points: int, dims: int, is_single: bool, delay: int, context: int, call: Call
    ) -> Self: ...
    def push(self, frame: Array, confidence: Array | None) -> Output | None: ...
    def finish(self) -> Output | None: ...

def fill(xyz: Array, call: Call) -> Output: ...
def evaluate(xyz: Array, call: Call) -> tuple[str, list[str]]: ...
def track(scans: str | Sequence[Array], call: Call) -> Output: ...
def compare(metric: str, truth: Array, result: Array, call: Call) -> NDArray[np.float64]: ...
def timeline(times: Sequence[float]) -> tuple[list[int], list[int]]: ...
def main(arguments: Sequence[str]) -> int: ...
