"""A thin client of the HTTP API. It imports little, so that it starts at once."""
