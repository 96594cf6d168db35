"""The parts of the engine that a turn works with."""

import attrs

from bea._contract.clock import Clock
from bea._core.attention.inbox import Inbox
from bea._core.attention.schedule import Schedule
from bea._core.attention.threads import Threads
from bea._core.config.store import ConfigStore
from bea._core.expression.sink import Sink
from bea._core.guard.guard import Guard
from bea._core.journal.journal import Journal
from bea._core.mind.lanes import Lanes
from bea._core.mind.mixed_lines import MixedLines
from bea._core.mind.relay import Relay
from bea._core.mind.toolbox import Toolbox
from bea._core.models.pools import Pools
from bea._core.window.prompt import Prompter
from bea._core.window.window import Window


@attrs.frozen
class Faculties:
    config: ConfigStore
    clock: Clock
    journal: Journal
    inbox: Inbox
    schedule: Schedule
    threads: Threads
    window: Window
    prompter: Prompter
    pools: Pools
    toolbox: Toolbox
    lanes: Lanes
    guard: Guard
    sink: Sink
    relay: Relay
    mixed_lines: MixedLines
