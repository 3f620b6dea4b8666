from halver.harness.reports.standings import standings


def test_the_winner_and_its_leads(run_rows, stored):
    run_rows[0] |= {"status": "failed", "reason": "no luck", "max_discrepancy": None}
    report = standings(stored(run_rows))
    assert "logistic max discrepancy mine 4/4 2x 8x" in " ".join(report.split())
    assert "1 failed (uniform): no luck" in report
