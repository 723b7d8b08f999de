"""Views: tables, the folds that fill them from the log, and their queries."""
