"""Values, events, deciders and ports. No I/O, clock or randomness."""
