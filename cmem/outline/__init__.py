"""Code in layers: find a symbol, outline a file, unfold a symbol. Needs the `outline` extra, but not to import."""

from cmem.outline.files import confine
from cmem.outline.lookup import search
from cmem.outline.views import View, outline, unfold

__all__ = ["View", "confine", "outline", "search", "unfold"]
