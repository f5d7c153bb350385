"""A scripted fleet for `crewline demo`. It uses only the public API."""
