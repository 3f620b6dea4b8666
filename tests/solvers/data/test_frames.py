"""Frames of each library, in every call that takes rows."""

import pickle
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from halver import solvers as h

LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.from_pandas(frame.astype({"zip": str})).cast({"zip": pl.Enum(["10", "20", "900"])}),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def people(n, rng):
    frame = pd.DataFrame(
        {
            "income": rng.normal(size=n).astype(np.float32),
            "town": rng.choice(np.array(["Ely", "Diss", "Åre", None]), n),
            "zip": pd.Categorical(rng.choice([10, 20, 900], n)),
            "member": rng.random(n) < 0.3,
            "children": pd.array(rng.choice(np.array([0, 1, 2, None]), n), "Int16"),
            "answer": pd.array(rng.choice(np.array([True, False, None]), n), "boolean"),
        },
        index=pd.Index([f"p{i}" for i in range(n)], name="person"),
    )
    score = frame.income + 2 * (frame.zip == 20) - frame.town.isna() + frame.children.isna()
    return frame, (rng.logistic(size=n) < score).to_numpy(int)


def assert_rows(found, frame, indices):
    assert type(found) is type(frame)
    if isinstance(frame, pd.DataFrame):
        pd.testing.assert_frame_equal(found, frame.iloc[indices])
    elif isinstance(frame, pl.DataFrame):
        assert_frame_equal(found, frame[indices])
    else:
        assert found.to_pydict() == frame.take(indices).to_pydict()
        assert found.to_pandas().dtypes.equals(frame.to_pandas().dtypes)


def excess(frame, y, core):
    X, loss = h.Encoding.of(frame).matrix(frame), h.Logistic()
    queries = np.stack(
        [h.fit(X[core.indices], core.y, loss=loss, sample_weight=core.weights), h.fit(frame, y, loss=loss)]
    )
    trained, best = loss.values(X, y, queries).sum(0) + (queries[:, :-1] ** 2).sum(1) / 2
    return trained / best - 1


def test_the_matrix_by_hand():
    frame = pd.DataFrame(
        {
            "age": [20, None, 40],
            "town": ["Ely", None, "Diss"],
            "zip": pd.Categorical([900, 10, 900], [900, 5, 10]),
            "member": [True, False, True],
            "fee": [Decimal("0.5"), Decimal(0), Decimal(2)],
        }
    )
    encoding = h.Encoding.of(frame)
    assert ", ".join(encoding.names) == (
        "age, age is missing, town=Diss, town=Ely, town is missing, zip=10, zip=900, member, fee"
    )
    expected = [[20, 0, 0, 1, 0, 0, 1, 1, 0.5], [30, 1, 0, 0, 1, 1, 0, 0, 0], [40, 0, 1, 0, 0, 0, 1, 1, 2]]
    assert encoding.matrix(frame.iloc[:, ::-1]).tolist() == expected
    assert encoding.matrix(frame, sparse=True).toarray().tolist() == expected
    with pytest.raises(ValueError, match="'town' has the unknown level 'Rye'"):
        encoding.matrix(frame.assign(town="Rye"))


@pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
def test_a_frame_is_compressed_as_its_matrix_and_comes_back_as_it_was(convert, rng):
    source, y = people(1500, rng)
    frame, X, loss = convert(source), h.Encoding.of(source).matrix(source), h.Logistic()
    core, plain = (h.compress(rows, y, size=100, loss=loss) for rows in (frame, X))
    assert np.array_equal(core.weights, plain.weights)
    assert_rows(core.X, frame, plain.indices)
    assert excess(source, y, core) < 1e-4
    queries = rng.normal(size=(5, X.shape[1] + 1))
    found = h.max_discrepancy(frame, y, core, loss=loss, queries=queries)
    assert found.value == pytest.approx(h.max_discrepancy(X, y, plain, loss=loss, queries=queries).value)


@pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
def test_shards_with_their_own_levels_merge_and_are_saved(convert, rng, tmp_path):
    source, y = people(3000, rng)
    order = np.lexsort((source.children.isna(), source.town.fillna("")))
    source, y = source.iloc[order], y[order]
    frame = convert(source)
    first, second = (h.Sketch(size=100, loss=h.Logistic(), buffer=900) for _ in range(2))
    for start in range(0, 3000, 500):
        (first if start < 2000 else second).update(frame[start : start + 500], y[start : start + 500])
    second.save(tmp_path / "second")
    first.merge(pickle.loads(pickle.dumps(h.Sketch.load(tmp_path / "second"))))
    for core in (first.held(), first.coreset()):
        assert_rows(core.X, frame, core.indices)
    assert excess(source, y, core) < 0.002


def test_chunks_whose_types_were_guessed_apart_make_one_stream():
    sketch = h.Sketch(size=400, loss=h.LeastSquares())
    chunks = [
        pd.DataFrame({"n": [True], "town": [np.nan], "code": pd.Categorical(["c0"])}),
        pd.DataFrame({"n": [2], "town": ["Ely"], "code": pd.Categorical(["c1"])}, index=["named"]),
        pd.DataFrame({"n": 0.5, "town": pd.Categorical(["Rye"] * 120), "code": pd.Categorical(map(str, range(120)))}),
        pd.DataFrame({"n": np.nan, "town": "Ely", "code": pd.Categorical(map(str, range(120, 240)))}),
    ]
    for chunk in chunks:
        sketch.update(chunk, np.ones(len(chunk)))
    with pytest.raises(ValueError, match=r"column 'n' is of type .*string, but in earlier rows it is double"):
        sketch.update(chunks[1].assign(n="many"), [1])
    found = sketch.coreset().X
    assert found.n[:3].tolist() == [1, 2, 0.5] and found.town[:3].fillna("").tolist() == ["", "Ely", "Rye"]
    assert found.code.cat.categories.size == len(found) == 242


def test_a_stream_has_the_types_that_pandas_would_give_its_chunks():
    chunks = [
        pd.DataFrame({"a": pd.array([1], "Int64"), "b": [2**60 + 1], "c": np.uint64(2**63), "d": ["x"], "e": 0.5}),
        pd.DataFrame({"a": 0.5, "b": pd.array([None, 1], "Int64"), "c": -1, "d": "y", "e": 1}),
    ]
    chunks, sketch = [chunk.astype({"d": object}) for chunk in chunks], h.Sketch(size=9, loss=h.LeastSquares())
    for chunk in chunks:
        sketch.update(chunk, np.ones(len(chunk)))
    pd.testing.assert_frame_equal(sketch.coreset().X, pd.concat(chunks).astype({"a": float}), check_exact=True)


def test_arrows_string_views():
    table = pa.table(pl.DataFrame({"a": ["x", "y"], "b": pl.Series(["p", "q"], dtype=pl.Categorical)}))
    sketch = h.Sketch(size=2, loss=h.Covariance())
    sketch.update(table)
    assert sketch.coreset().X.to_pydict() == table.to_pydict()
    assert h.compress(table, size=2, loss=h.Covariance()).X.equals(table)


def test_a_sketch_takes_arrays_record_batches_and_frames_and_shares_no_memory():
    X = np.arange(12.0).reshape(6, 2)
    frame, sketch = pd.DataFrame(X[2:4].copy(), columns=["a", "b"], copy=False), h.Sketch(size=9, loss=h.Covariance())
    for rows in (X[:2], frame, pa.record_batch({"a": X[4:, 0], "b": X[4:, 1]})):
        sketch.update(rows)
    frame.iloc[0, 0] = -1
    pd.testing.assert_frame_equal(sketch.coreset().X, pd.DataFrame(X, columns=["a", "b"]))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.eye(6)),
        pd.DataFrame(np.eye(6)[:, :2], columns=["a", "a"]),
        pd.DataFrame(np.eye(6)).astype(pd.SparseDtype(float, 0)),
        pd.DataFrame({"a": range(6)}, index=[1, "b", 3, 4, 5, 6]),
        pd.DataFrame({"month": pd.Categorical(pd.date_range("2020", periods=6))}),
    ],
)
def test_unusual_pandas_frames(frame):
    core, sketch = h.compress(frame, size=3, loss=h.Covariance()), h.Sketch(size=9, loss=h.Covariance())
    assert_rows(core.X, frame, core.indices)
    sketch.update(frame[:3])
    sketch.update(frame[3:])
    assert np.array_equal(sketch.coreset().X, frame)


def test_intervals_are_levels_that_a_sketch_cannot_hold():
    frame = pd.DataFrame({"band": pd.cut(range(6), 3)})
    assert h.compress(frame, size=3, loss=h.Covariance()).X.band.nunique() == 3
    with pytest.raises(ValueError, match="categories of 'band'"):
        h.Sketch(size=3, loss=h.Covariance()).update(frame)


def test_many_levels_are_never_made_dense_for_a_linear_model(rng):
    frame = pd.DataFrame({"x": rng.normal(size=8000), "shop": pd.Categorical(np.r_[:6000, rng.zipf(2, 2000)])})
    y, sketch = rng.logistic(size=8000) < frame.x, h.Sketch(size=50, loss=h.Logistic(), method="uniform")
    sketch.update(frame, y)
    for core in (h.compress(frame, y, size=50, loss=h.Logistic(), method="uniform"), sketch.coreset()):
        assert_rows(core.X, frame, core.indices)
    assert h.fit(frame, y, loss=h.Logistic(l2=10))[0] == pytest.approx(1, abs=0.1)


def test_a_series_of_labels_comes_back_as_its_kind():
    for labels in (pl.Series(["a", "b"] * 3), pa.chunked_array([["a", "b"] * 3])):
        core = h.compress(np.eye(6), labels, size=2, loss=h.Logistic())
        assert type(core.y) is type(labels) and sorted(np.asarray(core.y)) == ["a", "b"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"a": pd.array([1, None], "Int64")}), r"no number at row 1, column 0 \('a'\)"),
        (pl.DataFrame({"a": [1.0, np.nan]}), r"no number at row 1, column 0 \('a'\)"),
        (pd.DataFrame({"a": "x", "b": [1, np.inf]}), r"row 1, column 1 \('b'\) is inf"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=2)}), r"\('day'\) is of type timestamp"),
        (pl.DataFrame({"tags": [[1], [2]]}), r"\('tags'\) is of type"),
        (pd.DataFrame({"a": [1, "n/a"]}), "one type of value in each column.*column a"),
        (pd.DataFrame({"id": [f"p{i}" for i in range(1000)]}), "'id' is text with 1,000 values"),
        (pd.DataFrame({"id": pd.Categorical(range(6000))}), "6,000 levels of 'id'"),
        (pl.LazyFrame({"a": [1]}), "collect"),
        (pd.DataFrame(index=range(3)), "no columns"),
        (pd.DataFrame({"a": pd.Series([], dtype=str), "b": []}), "no rows"),
    ],
)
def test_a_bad_frame_names_its_cause(frame, message):
    with pytest.raises(ValueError, match=message):
        h.compress(frame, size=1, loss=h.Covariance())


def test_queries_with_coordinates_need_the_same_columns_throughout():
    frame, loss = pd.DataFrame({"town": ["Ely", "Rye"]}), h.Covariance()
    with pytest.raises(ValueError, match="fixed columns, but those of 'town'"):
        h.Sketch(size=1, loss=loss, queries=np.eye(2)).update(frame)
    core = replace(h.compress(frame, size=1, loss=loss), X=pd.DataFrame({"town": ["Diss"]}))
    with pytest.raises(ValueError, match="core: column 'town' has the unknown level 'Diss'"):
        h.max_discrepancy(frame, None, core, loss=loss)
