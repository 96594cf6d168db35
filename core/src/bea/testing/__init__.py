"""For testing a skill against a real engine, with a scripted model and a clock that the test moves."""

from bea.testing._clock import MovableClock
from bea.testing._command import Process, run_bea
from bea.testing._conformance import check_conformance
from bea.testing._harness import Harness, harness
from bea.testing._model import Answer, ScriptedModel, call, send, speak, text_of
from bea.testing._server import ModelServer

__all__ = [
    "Answer",
    "Harness",
    "ModelServer",
    "MovableClock",
    "Process",
    "ScriptedModel",
    "call",
    "check_conformance",
    "harness",
    "run_bea",
    "send",
    "speak",
    "text_of",
]
