"""The dashboard's public names, for skills that add routes and pages. They import nothing heavy."""

from bea_web.hooks import Panel, Request, Response, Route
from bea_web.services import MemoryService, PlanService, VoiceRoom, VoiceService

__all__ = ["MemoryService", "Panel", "PlanService", "Request", "Response", "Route", "VoiceRoom", "VoiceService"]
