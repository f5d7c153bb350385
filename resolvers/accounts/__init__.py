"""The root fields for accounts, organizations and credentials."""
