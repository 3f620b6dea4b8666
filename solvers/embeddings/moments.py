"""phi as first and second moments, which give a linear model's gradient and Hessian."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import Array, jit
from ..numerics.linalg import squared_norms
from .base import Embedding

Term = tuple[Array, Array, Array]  # u, s and h.


class Moments(Embedding):
    """phi(x) = (f, s_1 u_1^T, h_1 u_1 u_1^T, s_2 u_2^T, ...), so that

        <phi, phi'> = f.f' + sum over terms of (s.s') (u.u') + h h' (u.u')^2.

    A point holds each term's vector u, slopes s and curvature h, then the plain features f. It takes
    O(d) numbers and an inner product O(d) time, although phi has d^2 coordinates.
    """

    def __init__(self, d: int, slopes: Sequence[int], plain: int, curved: Sequence[bool] | None = None) -> None:
        """`d` is the length of u, `slopes` that of s in each term, and `plain` that of f.

        In a term that is not `curved`, h must be zero, and totals cost O(d) a row in place of O(d^2).
        """
        self._seconds = [d if bends else 0 for bends in curved or [True] * len(slopes)]
        self._d, self._slopes, self._plain = d, slopes, plain
        self.width = sum(d + count + 1 for count in slopes) + plain

    @abstractmethod
    def fill(self, rows: Rows, plain: Array, terms: list[Term]) -> None:
        """Write the rows' values into these views of their points."""

    def _parts(self, points: Array) -> tuple[Array, list[Term]]:
        terms, start = [], self._plain
        for count in self._slopes:
            middle = start + self._d
            terms.append((points[:, start:middle], points[:, middle : middle + count], points[:, middle + count]))
            start = middle + count + 1
        return points[:, : self._plain], terms

    def _split(self, total: Array) -> Iterator[Array]:
        start = self._plain
        for count, second in zip(self._slopes, self._seconds, strict=True):
            stop = start + (count + second) * self._d
            yield total[start:stop].reshape(-1, self._d)
            start = stop

    def lift(self, rows: Rows) -> Array:
        # Column-major, so that NumPy's inner loops run down the rows and not across a few columns.
        points = np.empty((len(rows), self.width), order="F")
        self.fill(rows, *self._parts(points))
        return points

    def gram(self, a: Array, b: Array) -> Array:
        (fa, terms_a), (fb, terms_b) = self._parts(a), self._parts(b)
        gram = fa @ fb.T
        dots = np.empty_like(gram)
        for (ua, sa, ha), (ub, sb, hb) in zip(terms_a, terms_b, strict=True):
            np.matmul(ua, ub.T, out=dots)
            _add_term(gram, dots, sa.copy(), sb.T.copy(), ha.copy(), hb.copy())
        return gram

    def squared_norms(self, points: Array) -> Array:
        f, terms = self._parts(points)
        norms = squared_norms(f)
        for u, s, h in terms:
            length = squared_norms(u)
            norms += length * squared_norms(s) + (length * h) ** 2
        return norms

    def total(self, points: Array, weights: Array) -> Array:
        f, terms = self._parts(points)
        parts = [weights @ f]
        for (u, s, h), second in zip(terms, self._seconds, strict=True):
            parts += [((s.T * weights) @ u).ravel(), ((u.T[:second] * (weights * h)) @ u).ravel()]
        return np.concatenate(parts)

    def project(self, total: Array, points: Array) -> Array:
        f, terms = self._parts(points)
        dots = f @ total[: self._plain]
        for (u, s, h), moments in zip(terms, self._split(total), strict=True):
            first, second = np.split(u @ moments.T, [s.shape[1]], axis=1)
            dots += np.einsum("ij,ij->i", first, s) + h * np.einsum("ij,ij->i", second, u[:, : second.shape[1]])
        return dots

    def coordinates(self, points: Array) -> Array:
        f, [(u, s, _), *_] = self._parts(points)
        return np.c_[f, u * s[:, :1]]


@jit
def _add_term(gram: Array, dots: Array, sa: Array, sb: Array, ha: Array, hb: Array) -> None:
    for i in range(len(gram)):
        row, dot, h = gram[i], dots[i], ha[i]
        for j in range(len(row)):
            row[j] += (h * dot[j]) * (hb[j] * dot[j])
        for k in range(len(sb)):
            s, slopes = sa[i, k], sb[k]
            for j in range(len(row)):
                row[j] += s * slopes[j] * dot[j]
