"""A day for Bea: a plan, reminders, a mood, and words of her own in a silence."""

from bea_life.service import Objective, PlanService, Today

__all__ = ["Objective", "PlanService", "Today"]
