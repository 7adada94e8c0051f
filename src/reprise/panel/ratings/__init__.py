"""Anyone's own ratings, from a file to the statistics that a panel study reports."""

from reprise.panel.ratings.options import Options
from reprise.panel.ratings.reading import Ratings, read_ratings
from reprise.panel.ratings.summary import describe, summarise

__all__ = ["Options", "Ratings", "describe", "read_ratings", "summarise"]
