"""Work that can outlive a request: importing, reading and upkeep."""
