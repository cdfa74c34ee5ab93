"""What makes beliefs and messages quick to find."""
