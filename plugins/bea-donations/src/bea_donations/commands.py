"""`bea donations`."""

import click

import bea
from bea_donations import ledger
from bea_donations.donation import Donation

_REHEARSAL = "This is a rehearsal."


@click.group()
def donations() -> None:
    """See who gave, and rehearse."""


@donations.command("list")
@bea.with_host
async def list_(host: bea.Host) -> None:
    """Print each donor's total."""
    donors = await ledger.donors(host, None)
    click.echo("\n".join(map(str, donors)) or "Nobody has donated yet.")


@donations.command()
@click.argument("message", default=_REHEARSAL)
@bea.with_host
async def test(host: bea.Host, message: str) -> None:
    """Send her a donation that counts for nobody."""
    await host.perceive(_pretended(message))
    persona = host.config.persona
    click.echo(f"Sent. {persona.capital_subject} answers it as soon as {persona.subject} is running.")


async def rehearse(host: bea.Host) -> str:
    """For `bea setup`: send a test donation, and report her answer."""
    (donation,) = await host.perceive(_pretended(_REHEARSAL))
    answer = " ".join(said.text for said in await host.reply_to(donation))
    return f"To a test donation {host.config.persona.subject} says: {answer or 'nothing'}"


def _pretended(message: str) -> bea.Perception:
    donation = Donation(source="test", name="Rehearsal", amount=5, currency="EUR", message=message, counts=False)
    return donation.perception()
