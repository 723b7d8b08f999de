"""One module per group of routes. Each is found by being here, and lists its handlers in `routes`."""
