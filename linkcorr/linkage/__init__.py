"""From a linker's output, or from files, to the tables and counts that the estimators take."""
