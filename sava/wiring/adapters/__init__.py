"""Which adapter serves which port, in one module per area. Each is found by being here."""
