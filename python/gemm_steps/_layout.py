"""Reads a product's shapes and strides as a step's leading dimensions, transposes and batches."""

import math
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

Sizes = tuple[int, ...]

_LARGEST_SIZE = 2**30
_LARGEST_LD = 2**31 - 1
_TILE_ROWS = 128


class Operand(NamedTuple):
    ld: int
    transposed: bool
    stride: int  # from one matrix of the batch to the next


class Layout(NamedTuple):
    """An operand is None if the step cannot read it where it lies."""

    m: int
    n: int
    k: int
    batch: int
    a: Operand | None
    b: Operand | None


@lru_cache(maxsize=4096)
def find_layout(
    batch: Sizes, a: Sizes, a_strides: Sizes, b: Sizes, b_strides: Sizes, transposes: bool
) -> Layout:
    """How to launch `a @ b`, whose leading dimensions broadcast to `batch`. Neither is empty."""
    (m, k), n, count = a[-2:], b[-1], math.prod(batch)
    if max(m * count, n, k) > _LARGEST_SIZE:
        raise ValueError(f"a product of {tuple(a)} and {tuple(b)} has a size above 2^30")
    stride_a = _single_stride(batch, a[:-2], a_strides[:-2])
    stride_b = _single_stride(batch, b[:-2], b_strides[:-2])
    operand_a = _operand(m, k, a_strides[-2], a_strides[-1], stride_a, transposes)
    operand_b = _operand(k, n, b_strides[-2], b_strides[-1], stride_b, transposes)

    # Products that share B are one tall product, if the rows of all their As are evenly spaced.
    if count > 1 and stride_b == 0 and stride_a != 0:
        down = _single_stride((*batch, m), a[:-1], a_strides[:-1])
        tall = None if down is None else _operand(count * m, k, down, a_strides[-1], 0, transposes)
        # If they are not, a copy of A costs less than a mostly empty tile for each product.
        if tall is not None or m < _TILE_ROWS:
            return Layout(count * m, n, k, 1, tall, operand_b)
    return Layout(m, n, k, count, operand_a, operand_b)


def _single_stride(sizes: Sizes, own_sizes: Sizes, strides: Sizes) -> int | None:
    """The one stride that steps through some dimensions once they are broadcast to `sizes`."""
    stride, count = 0, 1
    backwards = zip_longest(sizes[::-1], own_sizes[::-1], strides[::-1], fillvalue=1)
    for size, own_size, own_stride in backwards:
        step = own_stride if own_size > 1 else 0
        if count == 1:
            stride = step
        elif size > 1 and step != stride * count:
            return None
        count *= size
    return stride


def _operand(
    rows: int, cols: int, down: int, across: int, stride: int | None, transposes: bool
) -> Operand | None:
    if stride is None:
        return None
    by_rows = _leading_dimension(rows, cols, down, across)
    by_cols = _leading_dimension(cols, rows, across, down) if transposes else None
    # A vector can be read either way. The step has to copy it only if its rows are not aligned.
    if by_cols is not None and (by_rows is None or by_rows % 8 != 0):
        return Operand(by_cols, True, stride)
    return None if by_rows is None else Operand(by_rows, False, stride)


def _leading_dimension(rows: int, cols: int, down: int, across: int) -> int | None:
    """None unless the matrix is row-major. The stride of a dimension of size 1 means nothing."""
    if across != 1 and cols > 1:
        return None
    if rows == 1:
        return (cols + 7) // 8 * 8
    return down if cols <= down <= _LARGEST_LD else None
