"""The page, REST and remote MCP, in one process."""
