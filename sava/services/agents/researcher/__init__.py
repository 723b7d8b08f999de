"""Analyses history, scans and the views, writes reports, and exports data."""

from sava.services.agent import Agent

agent = Agent("researcher")
