"""A simulated linac behind a Channel Access server."""
