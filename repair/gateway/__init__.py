"""The one door to the API server, and the only code that imports its client."""
