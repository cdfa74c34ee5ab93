"""Messages to claims."""
