"""The ways that words enter and leave a memory: it joins sources, reading, revision and the store."""
