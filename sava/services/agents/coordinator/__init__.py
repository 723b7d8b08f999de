"""The lead's side of a delegated task: it sends the orders, counts what comes back, and reports."""

from sava.services.agent import Agent

agent = Agent("coordinator")
ACTOR = "coordinator"
