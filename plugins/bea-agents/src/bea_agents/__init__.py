"""Coding agents: work lines that people talk on, and jobs that she starts."""
