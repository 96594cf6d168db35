"""The engine. Private: plugins import `bea`, `bea.llm` and `bea.testing` only."""
