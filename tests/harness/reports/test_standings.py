from halver.harness.reports.standings import standings


def test_the_winner_and_its_leads(run_rows, stored):
    run_rows[0] |= {"status": "failed", "reason": "no luck", "max_discrepancy": None}
    report = " ".join(standings(stored(run_rows)).split())
    assert "logistic max discrepancy mine 2/2 2.00x 8.00x" in report
    assert "logistic excess loss none is clear" in report
    assert "1 failed (uniform): no luck" in report


def test_one_seed_names_no_winner(run_rows, stored):
    report = standings(stored([row for row in run_rows if row["seed"] == 0]))
    assert "mine" not in report
    assert "More seeds" in report


def test_a_sweep_with_no_success_has_only_reasons(run_rows, stored):
    failed = [row | {"status": "failed", "reason": "no luck"} for row in run_rows]
    assert standings(stored(failed)).split()[:3] == ["Runs:", "24", "failed"]
