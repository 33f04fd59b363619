"""A Triton kernel. It has a file of its own, since Triton looks up its names among the module's."""

import triton
from triton import language as tl


@triton.jit
def square_plus_sine(x, y, size, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    values = tl.load(x + places, mask=places < size)
    tl.store(y + places, values * values + tl.sin(values), mask=places < size)
