"""The packet in which a musician checks a study's dossiers and ratings."""

from reprise.panel.review.packet import Citation, review_packet

__all__ = ["Citation", "review_packet"]
