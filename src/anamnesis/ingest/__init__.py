"""How words enter and leave a memory. It joins sources, reading, revision and the store."""
