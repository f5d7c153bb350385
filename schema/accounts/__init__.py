"""The types of accounts, organizations and credentials."""
