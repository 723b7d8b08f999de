"""SAVA as separate processes on three NATS nodes and PostgreSQL."""
