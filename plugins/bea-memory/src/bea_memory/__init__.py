"""Bea's memory. Other packages use these names, or the hooks in `bea_memory.hookspecs`."""

from bea_memory.memories import Memories
from bea_memory.records import Account, Note, Person, Recollection
from bea_memory.service import MemoryService

__all__ = ["Account", "Memories", "MemoryService", "Note", "Person", "Recollection"]
