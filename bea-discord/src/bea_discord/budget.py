"""The day's spending, in the few words that her presence and her commands show."""

import bea


async def budget_use(host: bea.Host) -> str:
    caps = host.config.budget
    limits = []
    if caps.daily_usd:
        limits.append(f"${caps.daily_usd:g}")
    if caps.daily_tokens:
        limits.append(f"{caps.daily_tokens:,} tokens")
    if limits:
        status = await host.owner.status()
        return f"{status.budget_used:.0%} of {' or '.join(limits)}/day"
    tokens = sum(row.input_tokens + row.output_tokens for row in await host.owner.spend())
    return f"{tokens:,} tokens today"
