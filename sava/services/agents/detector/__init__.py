"""Notices trouble on live channels while it is still inside the limits."""

from sava.services.agent import Agent

agent = Agent("detector")
