"""Getting models, and running them, without ever stalling the loop."""

import ctypes
import math
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup

import bea

T = TypeVar("T")
_RETRY_SECONDS = 300.0
_LONGEST_LOAD_SECONDS = 3600.0


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """A model cannot be stopped in mid-run, so a caller that is cancelled leaves it behind."""
    return await anyio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)


def open_onnx(path: Path) -> Any:
    """Its threads sleep between jobs. Spinning ones would starve a game or an encoder, and be starved by them."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # or it keeps the memory of its longest job for good
    options.add_session_config_entry("session.disable_prepacking", "1")  # or it keeps its weights twice
    options.add_session_config_entry("session.disable_quant_qdq", "1")  # or Moonshine widens a table for each token
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [provider for provider in onnxruntime.get_available_providers() if provider in wanted]
    return onnxruntime.InferenceSession(str(path), options, providers)


async def give_back_memory() -> None:
    """Loading and running models frees hundreds of megabytes, which Linux's allocator would keep."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        await in_thread(trim, 0)


def reason(error: BaseException) -> str:
    """Put an error into one short sentence."""
    return bea.clip(" ".join(bea.explain(error).split()), 300).rstrip(".") + "."


class Loader:
    """This loads one thing in the background, once. After a failure it tries again when next wanted, but not soon."""

    def __init__(self, load: Callable[[], Awaitable[object]], clock: bea.Clock, tasks: TaskGroup) -> None:
        self._load = load
        self._clock = clock
        self._tasks = tasks
        self._ended: anyio.Event | None = None
        self._since = -math.inf
        self.ready = False
        self.failure = ""

    def start(self) -> None:
        if self._ended is None or (self.failure and self._clock.now() - self._since > _RETRY_SECONDS):
            self._ended = anyio.Event()
            self._since = self._clock.now()
            self.failure = ""
            self._tasks.start_soon(self._run, self._ended)

    async def wait(self, patience: float = math.inf) -> bool:
        """Whether it is ready. `patience` counts from the start of loading, so a long download costs one wait."""
        self.start()
        if self._ended and not self._ended.is_set():
            with self._clock.move_on_after(self._since + patience - self._clock.now()):
                await self._ended.wait()
        return self.ready

    async def require(self, what: str, patience: float = math.inf) -> None:
        """Like `wait`, but it raises BeaError with the cause."""
        if not await self.wait(patience):
            problem = f"cannot be loaded. {self.failure}" if self.failure else "is still loading."
            raise bea.BeaError(f"{what} {problem}")

    async def _run(self, ended: anyio.Event) -> None:
        try:
            with anyio.fail_after(_LONGEST_LOAD_SECONDS):
                await self._load()
            self.ready = True
            await give_back_memory()
        except Exception as error:
            self.failure = reason(error)
            self._since = self._clock.now()
        ended.set()
