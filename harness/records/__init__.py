"""What a sweep keeps: one file a run, which is the record, and its copies in `runs.csv` and MLflow."""
