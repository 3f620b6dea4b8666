from pathlib import Path

import pandas as pd
import pytest

from halver.harness.config.grid import expand
from halver.harness.config.library import Library
from halver.harness.config.settings import load

AWKWARD = ["price, USD", "a,b", "${oc.env:HOME}", "cost${x}", r"back\${slash}", "007", "1.50", "true", "size (m²)"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame([range(11), range(1, 12)], columns=["a", "b", *AWKWARD]).to_csv("rows.csv", index=False)


def datasets(*overrides):
    experiment = load(["experiment=smoke", "solver=uniform", "size=2", "seed=0", *overrides], Library(Path("conf")))
    return [run.dataset.create() for run, _ in expand(experiment)]


@pytest.mark.parametrize("name", ["Zoë's rows, final (2).csv", "${oc.env:HOME}.csv", "a${path}.csv", r"a\${b}.csv"])
def test_a_files_name_is_a_data_set_whatever_its_characters(name):
    Path("rows.csv").rename(name)
    assert [each.path for each in datasets(f"dataset={name}")] == [name]
    assert [each.path for each in datasets("dataset=file", f"dataset.path={name}")] == [name]


def test_a_folder_is_a_data_set_or_a_place_for_results():
    Path("parts, ${all}").mkdir()
    assert [each.path for each in datasets("dataset=parts, ${all}/")] == ["parts, ${all}/"]
    assert load(["results=parts, ${all}"], Library(Path("conf"))).settings.results == Path("parts, ${all}")


@pytest.mark.parametrize("name", AWKWARD)
def test_a_columns_name_is_taken_as_typed(name):
    (dataset,) = datasets("dataset=rows.csv", f"dataset.target={name}")
    assert dataset.load().target[0] == 2 + AWKWARD.index(name)


@pytest.mark.parametrize(
    ("field", "text", "values"),
    [
        ("target", "b,a", ["b", "a"]),
        ("target", "null", [None]),
        ("positive", ">50K", [">50K"]),
        ("features", "[007, cost${x}]", [["007", "cost${x}"]]),
        ("ignore", "['a,b',a]", [["a,b", "a"]]),
        ("ignore", "[]", [[]]),
    ],
)
def test_names_can_still_be_listed_and_swept(field, text, values):
    assert [getattr(each, field) for each in datasets("dataset=rows.csv", f"dataset.{field}={text}")] == values


def test_other_values_are_still_interpolated(monkeypatch):
    monkeypatch.setenv("STEM", "rows")
    assert datasets("dataset=${oc.env:STEM}.csv")[0].path == "rows.csv"
    assert datasets("dataset=gaussian", "dataset.n=${d}")[0].n == 8
