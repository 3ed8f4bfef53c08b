"""The document that every reader, model and scorer shares. It knows no format."""

from tfmd.document.document import Document, Original
from tfmd.document.entities import Entity
from tfmd.document.mention import Mention, Span
from tfmd.document.quotation import Quotation
from tfmd.document.section import Section

__all__ = ["Document", "Entity", "Mention", "Original", "Quotation", "Section", "Span"]
