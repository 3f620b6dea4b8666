from dataclasses import replace
from pathlib import Path

import pytest

from halver.harness.config.grid import expand
from halver.harness.config.library import Library
from halver.harness.config.run import Component
from halver.harness.config.settings import load
from halver.harness.config.trusted import require_trusted
from halver.harness.errors import ConfigError

OFFLINE = "halver.harness.methods.Offline"
STRANGER = {"_target_": "builtins.print"}


@pytest.fixture(scope="module")
def run():
    return expand(load(["experiment=smoke", "solver=chain"], Library(Path("no folder"))))[0][0]


@pytest.mark.parametrize(
    "config",
    [
        STRANGER,
        {"_target_": OFFLINE, "method": STRANGER},
        {"_target_": OFFLINE, "method": {"_target_": "halver.solvers.Chain", "schedule": [[STRANGER]]}},
        {"_target_": OFFLINE, "_args_": [STRANGER | {"_partial_": True}]},
        {"_target_": "halver.harness.methods.np.load"},
        {"_target_": "halver.solvers.compress"},
        {"_target_": "${method}", "method": "builtins.print"},
        {"_target_": [OFFLINE]},
    ],
)
def test_a_stranger_is_refused_at_any_depth(config, run, tmp_path):
    for changed in (replace(run, solver=Component("x", config)), replace(run, measures=(Component("x", config),))):
        with pytest.raises(ConfigError, match="neither one of halver's classes"):
            require_trusted(changed, tmp_path)


def test_halvers_classes_and_the_users_own_pass(run, tmp_path):
    signs = [{"_target_": "halver.solvers.GramSchmidtWalk"}, {"_target_": "mine.Signs"}]
    own = replace(run, measures=(Component("x", {"_target_": "mine.Measure", "signs": signs}),))
    (tmp_path / "one.yaml").write_text("_target_: mine.Measure")
    with pytest.raises(ConfigError, match=r"mine\.Signs"):
        require_trusted(own, tmp_path)
    (tmp_path / "two.yaml").write_text("grid: {solver: [{name: one_halving, signs._target_: mine.Signs}]}")
    require_trusted(own, tmp_path)


def test_a_stored_value_is_never_interpolated():
    text = "${oc.create:'{_target_: builtins.print}'} ${oc.env:HOME}"
    assert Component("x", {"_target_": "builtins.dict", "a": [text]}).create() == {"a": [text]}
