"""Tasks that a person delegates to other groups' agents."""
