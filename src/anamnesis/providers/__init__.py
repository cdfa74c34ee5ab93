"""Models behind an API. Nothing here runs unless the user has named a provider."""
