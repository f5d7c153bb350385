"""The web app: static ES modules that use only the public API."""
