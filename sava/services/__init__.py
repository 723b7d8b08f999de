"""The runner, and the agents that it runs."""
