"""The rounds that keep her going unattended: the database's health, the disk, old events, the daily backup."""

import shutil

import anyio

from bea._contract.clock import Clock, Signal
from bea._contract.errors import BeaError, explain
from bea._core.config.store import ConfigStore
from bea._core.journal.database import DamagedError
from bea._core.journal.journal import Journal
from bea._core.journal.notices import Notices
from bea._core.upkeep.backups import back_up_daily
from bea._core.upkeep.integrity import check_file
from bea._core.upkeep.opening import copy_limits
from bea._core.upkeep.retention import expire

_FIRST_ROUND_SECONDS, _ROUND_SECONDS = 120.0, 3600.0
_CHECK_SECONDS = 86400.0
_COPY_SECONDS = 5.0
_LIMITING = ("cost", "mute", "pause")
_LOW_DISK_BYTES = 500_000_000


async def take_care(config: ConfigStore, journal: Journal, notices: Notices, clock: Clock) -> None:
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_keep_limits_copied, config, journal, clock)
        try:
            await _make_rounds(config, journal, notices, clock)
        except DamagedError as error:
            journal.storage._damage = error
            raise


async def _keep_limits_copied(config: ConfigStore, journal: Journal, clock: Clock) -> None:
    changed = Signal()
    journal.listen(lambda events: changed.ring() if any(event.type in _LIMITING for event in events) else None)
    while True:
        next_change = changed.next()
        await copy_limits(config.home, journal.storage)
        await next_change.wait()
        await clock.poll(_COPY_SECONDS)


async def _make_rounds(config: ConfigStore, journal: Journal, notices: Notices, clock: Clock) -> None:
    await clock.poll(_FIRST_ROUND_SECONDS)
    next_check = 0.0
    while True:
        try:
            if clock.now() >= next_check:  # a failing disk changes pages without changing the file's time
                await anyio.to_thread.run_sync(check_file, config.home.database, abandon_on_cancel=True)
                next_check = clock.now() + _CHECK_SECONDS
            free = (await anyio.to_thread.run_sync(shutil.disk_usage, config.home.path)).free
            if free < _LOW_DISK_BYTES:
                cure = "Free some space, or set upkeep.retention_days."
                notices.tell(f"The disk of {config.home.path} has {free / 1e6:.0f} MB left. {cure}", key="disk")
            if days := config.core.upkeep.retention_days:
                await expire(journal, config, clock.now() - days * 86400, clock.now())
            await anyio.to_thread.run_sync(back_up_daily, config, clock.now(), abandon_on_cancel=True)
        except DamagedError:
            raise
        except (BeaError, OSError) as error:
            notices.tell(f"Upkeep failed. {explain(error)}", key="upkeep")
        await clock.poll(_ROUND_SECONDS)
