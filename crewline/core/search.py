"""Full-text search. Words are cut in Python, so results do not depend on PostgreSQL's locale."""

from crewline.core.search_index import index_words
from crewline.core.search_query import SearchQuery, parse_query

__all__ = ["SearchQuery", "index_words", "parse_query"]
