"""GraphQL types and inputs, and the request context."""

from crewline.schema import scalars as scalars  # registers the enums that the types use
