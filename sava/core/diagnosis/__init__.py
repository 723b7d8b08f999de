"""Finding an incident's cause, from general physics and the facility's description alone."""
