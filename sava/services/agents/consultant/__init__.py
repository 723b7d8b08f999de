"""Answers from the facility's documents, and keeps them indexed."""

from sava.services.agent import Agent

agent = Agent("consultant")
