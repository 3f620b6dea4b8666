"""Exponentials that vectorise, alone and fused with the matrix products of radial kernels.

Neither Numba nor NumPy vectorises a float64 `exp` on most processors. These polynomials do, at the
precision of their type.
"""

from collections.abc import Callable
from math import factorial, log
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from .arrays import Array, jit

LOG2_E = 1 / log(2)
TILE_ROWS, TILE_COLUMNS = 256, 256  # A tile of kernel values stays in the L2 cache.

# Highest power first: 2^f on [-1/2, 1/2], and atanh(z) / z in z^2 on [0, 1/9].
_EXP2_DOUBLE = tuple(log(2) ** k / factorial(k) for k in range(11, -1, -1))
_EXP2_SINGLE = tuple(np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5)).convert(
    kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32))  # fmt: skip
_ATANH = tuple(1 / (2 * k + 1) for k in range(13, -1, -1))


@numba.njit(fastmath={"contract"}, forceinline=True)
def _polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
    """Horner's rule on the odd and the even powers at once, which halves the chain of dependent steps."""
    odd, even = coefficients[0], coefficients[1]
    for k in range(2, len(coefficients), 2):
        odd, even = odd * (x * x) + coefficients[k], even * (x * x) + coefficients[k + 1]
    return odd * x + even


def _exp2(t: Any) -> Any:
    """2^min(t, 0) for a float32 or float64, in jitted code. It never falls into the slow subnormal range."""


@overload(_exp2, jit_options={"fastmath": {"contract", "nnan", "nsz"}, "forceinline": True})
def _exp2_by_type(t: Any) -> Callable[[Any], Any]:
    real, integer, shift, bias, least, coefficients = (
        (np.float32, np.int32, 23, 127, -60.0, _EXP2_SINGLE)
        if t == numba.float32
        else (np.float64, np.int64, 52, 1023, -300.0, _EXP2_DOUBLE)
    )
    magic = real(1.5 * 2.0**shift + bias)  # Adding it leaves round(t) + bias in the lowest bits.

    def exp2(t: Any) -> Any:
        t = t if t > real(least) else real(least)
        t = t if t < real(0) else real(0)
        shifted: Any = real(t + magic)
        fraction = t - (shifted - magic)
        return _polynomial(coefficients, fraction) * integer(shifted.view(integer) << shift).view(real)

    return exp2


def _exact(function: Callable[..., Any]) -> Callable[..., Any]:
    # Reassociation would cancel the rounding trick in `_exp2`, so these loops go without it.
    return jit(function, ("contract", "nnan", "nsz"))


@_exact
def _softplus(t: Array, out: Array) -> None:
    for i in range(len(t)):
        e = _exp2(-abs(t[i]) * LOG2_E)
        z = e / (2 + e)
        out[i] = (t[i] if t[i] > 0 else 0.0) + 2 * z * _polynomial(_ATANH, z * z)


@_exact
def _sigmoid(t: Array, out: Array) -> None:
    for i in range(len(t)):
        e = _exp2(-abs(t[i]) * LOG2_E)
        out[i] = (1.0 if t[i] > 0 else e) / (1 + e)


@_exact
def _decay(t: Array, root: bool) -> None:
    if root:
        for i in range(len(t)):
            t[i] = _exp2(-np.sqrt(abs(t[i])))
    else:
        for i in range(len(t)):
            t[i] = _exp2(t[i])


def _mapped(loop: Callable[..., None], t: Array) -> Array:
    out = np.empty_like(t, np.float64)  # In the same layout, so that neither array is transposed.
    loop(np.asarray(t, np.float64).ravel("K"), out.ravel("K"))
    return out


def softplus(t: Array) -> Array:
    """log(1 + exp(t))."""
    return _mapped(_softplus, t)


def sigmoid(t: Array) -> Array:
    """1 / (1 + exp(-t))."""
    return _mapped(_sigmoid, t)


def decay(t: Array, root: bool = False) -> Array:
    """Overwrite the contiguous, non-positive `t` with 2^t, or with 2^-sqrt(-t) if `root`."""
    _decay(t.ravel("K"), root)
    return t


@jit
def decayed_sums(left: Array, right: Array, weights: Array, root: bool) -> Array:
    """decay(left @ right.T) @ weights, a tile at a time, with the tiles' sums added in float64."""
    sums = np.zeros(len(left))
    scratch = np.empty(TILE_ROWS * TILE_COLUMNS, left.dtype)
    for start in range(0, len(right), TILE_COLUMNS):
        columns = right[start : start + TILE_COLUMNS]
        w = weights[start : start + TILE_COLUMNS]
        for top in range(0, len(left), TILE_ROWS):
            band = left[top : top + TILE_ROWS]
            flat = scratch[: len(band) * len(columns)]
            tile = flat.reshape((len(band), len(columns)))
            np.dot(band, columns.T, tile)
            for i in range(len(band)):
                total = left.dtype.type(0)
                for j in range(len(columns)):
                    total += w[j] * _exp2(-np.sqrt(abs(tile[i, j])) if root else tile[i, j])
                sums[top + i] += total
    return sums
