"""Pools of models, and the budget that every call passes."""
