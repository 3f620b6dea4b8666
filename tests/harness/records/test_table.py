import pandas as pd
import pytest

from halver.harness.errors import ConfigError
from halver.harness.records.table import FORMAT, settings


def test_runs_in_different_settings_never_share_a_panel(run_rows):
    table = pd.DataFrame([*run_rows, run_rows[0] | {"rows": 500}])
    assert set(settings(table)) == {"NA\nrows=all", "NA\nrows=500", r"=$\cost$"}


def test_a_table_of_another_format_is_refused(run_rows, stored):
    with pytest.raises(ConfigError, match="not a run table of format"):
        stored([run_rows[0] | {"format": FORMAT + 1}])
