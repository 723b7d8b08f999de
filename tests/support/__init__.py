"""Real parts for tests and benchmarks: an installation, an EPICS base IOC and PostgreSQL."""
