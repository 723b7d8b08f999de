"""Reading, chunking and searching documents."""
