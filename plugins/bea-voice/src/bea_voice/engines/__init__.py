"""The built-in speech engines. Each imports its library only when it is loaded."""

from anyio.abc import TaskGroup

import bea
from bea_voice.engines.edge import Edge
from bea_voice.engines.local import Kokoro, Piper
from bea_voice.engines.servers import Orpheus, SpeechServer
from bea_voice.hooks import SpeechEngine
from bea_voice.http_client import HttpClient
from bea_voice.settings import Settings


def built_in(settings: Settings, host: bea.Host, tasks: TaskGroup, http: HttpClient) -> list[SpeechEngine]:
    return [
        Kokoro(settings.kokoro, host),
        Piper(settings.piper, host, tasks),
        Edge(settings.edge),
        Orpheus(settings.orpheus, host, http),
        SpeechServer("server", settings.server, host, http),
        SpeechServer("melotts", settings.melotts, host, http),
        SpeechServer("xtts", settings.xtts, host, http),
    ]
