"""An installation whose services are separate processes, on three NATS nodes and PostgreSQL."""
