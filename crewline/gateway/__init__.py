"""The MCP tools. They run GraphQL documents as the caller, and add no rule of their own."""
