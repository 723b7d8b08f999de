"""Use cases: load, decide, append, and decide again on conflict."""
