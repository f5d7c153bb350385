"""What the MCP gateway and the command line both do through the GraphQL API.

Short commands import it, so it imports nothing heavy.
"""
