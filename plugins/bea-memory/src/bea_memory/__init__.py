"""Bea's memory. Other packages use these names, or the hooks in `bea_memory.hookspecs`."""

from bea_memory.memories import Memories
from bea_memory.records import Account, Note, Person, Recollection

__all__ = ["Account", "Memories", "Note", "Person", "Recollection"]
