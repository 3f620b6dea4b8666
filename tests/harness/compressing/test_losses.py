"""The command under the regression losses."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance

from halver.harness.commands.compress import main


@pytest.fixture
def policies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, 1500), "years": rng.uniform(0.1, 2, 1500)})
    frame["rate"] = rng.poisson(frame.years * np.exp(1 - frame.age / 30)) / frame.years
    frame["cost"] = rng.gamma(2, 10 * frame.age)
    frame.to_csv("in.csv", index=False)
    return frame


def run(words):
    return main(f"in.csv --features age --size 40 -o out.csv --report r.json {words}".split())


def test_exposures_are_weights(policies):
    assert run("--loss poisson --target rate --weights years --l2 3") == 0
    out, report = pd.read_csv("out.csv"), json.loads(Path("r.json").read_text())
    model = PoissonRegressor(alpha=3 / out.weight.sum(), solver="newton-cholesky", tol=1e-10)
    predicted = model.fit(out[["age"]], out.rate, out.weight).predict(policies[["age"]])
    deviance = mean_poisson_deviance(policies.rate, predicted, sample_weight=policies.years)
    assert out.weight.sum() == pytest.approx(policies.years.sum())
    assert [report["loss_from_output"], report["loss_from_all_rows"]] == pytest.approx([deviance / 2] * 2)


@pytest.mark.parametrize("loss", ["gamma", "tweedie --power 1.5", "huber --delta 200", "quantile --level 0.9"])
def test_the_output_trains_like_all_rows(policies, loss):
    assert run(f"--loss {loss} --target cost") == 0
    report = json.loads(Path("r.json").read_text())
    assert report["loss_from_output"] == pytest.approx(report["loss_from_all_rows"], rel=2e-3)
    assert report["loss_from_output"] < report["loss_from_uniform"]


def test_a_target_out_of_range_is_named_by_its_row(policies, capsys):
    assert run("--loss gamma --target rate") == 2
    row = np.argmax(policies.rate == 0) + 1
    assert f"row {row}, column 'rate': the target is 0, and must be above 0 for Gamma" in capsys.readouterr().err


@pytest.mark.parametrize(("words", "message"), [("tweedie", "needs the power"), ("poisson --level 1", "not apply")])
def test_a_loss_takes_its_own_parameters(policies, words, message, capsys):
    with pytest.raises(SystemExit):
        run(f"--target rate --loss {words}")
    assert message in capsys.readouterr().err
