"""The interfaces, all thin over one gateway."""
