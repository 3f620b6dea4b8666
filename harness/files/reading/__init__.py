"""Files of every format as blocks of Arrow columns that hold the values as they were."""
