"""Finding the boxes that touch a given box, sixteen at a time.

Most pairs in a frame are far apart, so the tracker and the scorer both begin by asking which pairs
deserve arithmetic. The search is in float32 and errs towards "touches": rounding keeps the order of
any two numbers or makes them equal, and equal edges count.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload

from tracker.boxes import Array
from tracker.jit import kernel

Box = tuple[float, float, float, float]
"""Corners: x1, y1, x2, y2."""

LANES = 16
WORD = 64


def new_index(capacity: int) -> Array:
    """Room for this many boxes: blocks of `LANES` boxes, one corner coordinate after another."""
    return np.zeros((capacity // LANES + 1) * 4 * LANES, np.float32)


@kernel
def put(index: Array, position: int, box: Box) -> None:
    """Make `box` the index's box at `position`."""
    at = np.uint64((position // LANES) * 3 * LANES + position)
    for corner in range(4):
        index[at + np.uint64(corner * LANES)] = box[corner]


@kernel
def touching(index: Array, n_boxes: int, box: Box, found: Array, n_found: int) -> int:
    """Append to `found[:n_found]` the positions below `n_boxes` that touch `box`, in order.

    Returns the new count. `found` needs room for `n_boxes` more.
    """
    for first in range(0, n_boxes, WORD):
        n_here = min(WORD, n_boxes - first)
        bits = np.uint64(0)
        for lane in range(0, n_here, LANES):
            bits |= np.uint64(_touch_bits(index, 4 * (first + lane), box)) << np.uint64(lane)
        bits &= ~np.uint64(0) >> np.uint64(WORD - n_here)
        while bits:
            found[np.uint64(n_found)] = first + _lowest_bit(bits)
            n_found += 1
            bits &= bits - np.uint64(1)
    return n_found


@kernel
def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def intersection(a: Box, b: Box) -> float:
    width = min(a[2], b[2]) - max(a[0], b[0])
    height = min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0.0) * max(height, 0.0)


@kernel
def iou(a: Box, b: Box) -> float:
    """Intersection over union; 0 where both boxes are flat."""
    shared = intersection(a, b)
    return shared / max(area(a) + area(b) - shared, 1e-300)


def _touch_bits(index: Array, at: int, box: Box) -> int:
    """Bit i says whether box i of the block at `index[at]` touches `box`."""
    x1, y1, x2, y2 = index[at : at + 4 * LANES].reshape(4, LANES)
    left, top, right, bottom = np.array(box, np.float32)
    touches = (x1 <= right) & (y1 <= bottom) & (x2 >= left) & (y2 >= top)
    return int(touches @ (1 << np.arange(LANES)))


@intrinsic  # type: ignore[untyped-decorator]
def _touch_bits_vectorised(_: Any, index: Any, at: Any, box: Any) -> Any:
    """`_touch_bits` as four vector comparisons. LLVM never finds this form in a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        touches = ir.Constant(ir.VectorType(ir.IntType(1), LANES), [1] * LANES)
        for corner, comparison in enumerate(("<=", "<=", ">=", ">=")):
            pointer = builder.gep(data, [builder.add(args[1], args[1].type(corner * LANES))])
            stored = builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)
            edge = builder.fptrunc(builder.extract_value(args[2], corner ^ 2), ir.FloatType())
            edges = builder.insert_element(ir.Constant(vector, None), edge, ir.IntType(32)(0))
            edges = builder.shuffle_vector(edges, edges, lane_zero)
            touches = builder.and_(touches, builder.fcmp_ordered(comparison, stored, edges))
        return builder.zext(builder.bitcast(touches, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(index, types.int64, types.UniTuple(types.float64, 4)), generate


def _lowest_bit(bits: Any) -> int:
    return (int(bits) & -int(bits)).bit_length() - 1


overload(_touch_bits, inline="always", strict=False)(
    lambda index, at, box: lambda index, at, box: _touch_bits_vectorised(index, at, box)
)
overload(_lowest_bit, inline="always", strict=False)(
    lambda bits: lambda bits: np.int64(trailing_zeros(bits))
)
