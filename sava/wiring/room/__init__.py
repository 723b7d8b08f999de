"""A practice room: a small whole installation in a scratch folder, whose only door is its parent's pipe."""
