"""Settings, errors and text handling. Nothing here knows of SQL or GraphQL."""
