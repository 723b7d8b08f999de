"""Statistics of series on one time axis, in which NaN is a gap."""
