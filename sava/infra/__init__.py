"""Adapters to outside systems, and the launcher of local servers."""
