"""Names for array types."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[slice, ...]
# Takes LPS points [..., 3] to LPS points.
PointMapping = Callable[[Array], Array]
