import threading
from concurrent.futures import ThreadPoolExecutor

import numba
from threadpoolctl import threadpool_info

from halver.solvers.numerics.arrays import jit
from halver.solvers.numerics.parallel import serial_blas


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_blas_is_restored_when_the_first_caller_leaves_first():
    before, entered, left = blas_threads(), threading.Event(), threading.Event()

    def second():
        with serial_blas():
            entered.set()
            left.wait(30)
            return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with serial_blas():
            inside = pool.submit(second)
            entered.wait(30)
        left.set()
        assert set(inside.result()) == {1}
    assert blas_threads() == before


def test_code_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert jit(lambda x: x + 1)(1) == 2
