import json
from dataclasses import asdict
from pathlib import Path

import pytest

from halver.harness.config.grid import OPTION_GROUPS, expand
from halver.harness.config.library import Library
from halver.harness.config.run import Component, Run
from halver.harness.config.settings import load
from halver.harness.errors import ConfigError

PACKAGED = Library(Path("no folder"))


def runs_of(*overrides, library=PACKAGED):
    return [run for run, _ in expand(load(list(overrides), library))]


def test_every_packaged_option_can_be_created():
    options = PACKAGED.options((group, name) for group in OPTION_GROUPS for name in PACKAGED.names(group))
    for (_, name), config in options.items():
        if "???" not in config.values():
            assert (Component(name, config).create() is None) == (name in ("default", "none"))


@pytest.mark.parametrize("name", PACKAGED.names("experiment"))
def test_every_packaged_experiment_expands_into_runs_that_survive_json(name):
    run = runs_of(f"experiment={name}")[-1]
    assert Run.from_dict(json.loads(json.dumps(asdict(run)))).identity == run.identity


def test_the_default_experiment_covers_every_method_and_every_loss_but_learners():
    runs = runs_of()
    assert len(runs) >= 200
    assert {run.loss.label for run in (*runs, *runs_of("experiment=learners"))} >= set(PACKAGED.names("loss"))
    assert {run.solver.label for run in runs} == {"uniform", "sensitivity", "discrepancy", "hybrid"}


def test_the_study_has_five_seeds_for_everything_but_its_backdrop():
    seeds = {}
    for run, part in expand(load(["experiment=paper"], PACKAGED)):
        seeds.setdefault(part, set()).add(run.seed)
    assert [part for part in seeds if len(seeds[part]) < 5] == ["picture_backdrop"]


def test_overrides_replace_axes_and_cross_fields():
    runs = runs_of(
        "dataset=mixture", "loss=hinge,covariance", "loss.l2=0.5,2", "solver=[hybrid]", "size=9", "seed=range(2)"
    )
    labels = ["hinge(l2=0.5)", "hinge(l2=2)", "covariance"]
    assert [(run.loss.label, run.seed) for run in runs] == [(label, seed) for label in labels for seed in (0, 1)]
    assert runs[0].loss.create().l2 == 0.5


def test_nested_fields_and_the_long_form():
    long_form = "dataset={name:gaussian,d:3,label:small}"
    run = runs_of("experiment=smoke", long_form, "solver=chain", "solver.method.swaps=false")[0]
    assert (run.dataset.label, run.dataset.create().d) == ("small", 3)
    assert not run.solver.create().method.swaps


def test_the_written_out_chain_is_the_hybrid():
    from halver.solvers import PRESETS

    assert runs_of("experiment=smoke", "solver=chain")[0].solver.create().method == PRESETS["hybrid"]


def test_seeds_follow_identity_and_not_order():
    forward, backward = (runs_of("experiment=smoke", f"size={sizes}") for sizes in ("8,16", "32,16,8"))
    seeds = {run.identity: run.solver_seed for run in backward}
    assert all(seeds[run.identity] == run.solver_seed for run in forward)
    assert len({run.solver_seed for run in forward}) == len(forward) // 4  # The four solvers share theirs.


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("experiment=smok", "no experiment called 'smok'"),
        ("dataset=flight", "choose from .*flights"),
        ("size=0", "size must be a positive integer"),
        ("size=1.5", "size must be a positive integer"),
        ("size=[]", "gives no size"),
        ("test_share=1", "below 1"),
        ("sizes=3", "sizes"),
        ("+sizes=3", "sizes"),
        ("+grid.sizes=3", "sizes is not an axis"),
        ("threads=1,2", "takes one value"),
        ("threads=many", "many"),
        ("time_limit=0", "must be positive"),
        ("name=../up", "plain folder name"),
        ("name=mlflow.db", "reserved"),
        ("name=MLflow.db-wal", "reserved"),
        ("name=.mlflow.lock", "reserved"),
        ("part=second", "no part called 'second'"),
        ("loss.l3=1", "not a field of any loss"),
        ("loss.l2=-1", "l2"),
        ("solver.effort=extreme", "effort"),
        ("solver={name:hybrid,speed:1}", "no field speed"),
        ("solver={effort:low}", "needs a name"),
        ("solver=[hybrid,{name:uniform,label:hybrid}]", "share the label"),
        ("solver={name:hybrid,_target_:builtins.dict}", "cannot serve as a solver"),
        ("size", "write key=value"),
    ],
)
def test_a_bad_config_is_rejected_with_its_cause(override, message):
    with pytest.raises(ConfigError, match=message):
        runs_of("experiment=smoke", override)


def test_a_users_file_is_never_silently_hidden_by_a_packaged_one(tmp_path):
    (tmp_path / "loss").mkdir()
    (tmp_path / "loss/strong.yaml").write_text("_target_: halver.solvers.Logistic\nl2: 50")
    assert runs_of("experiment=smoke", "loss=strong", library=Library(tmp_path))[0].loss.create().l2 == 50
    (tmp_path / "loss/strong.yaml").rename(tmp_path / "loss/logistic.yaml")
    with pytest.raises(ConfigError, match="rename it"):
        Library(tmp_path)
