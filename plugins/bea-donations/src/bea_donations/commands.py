"""`bea donations`."""

import click

import bea
from bea_donations import ledger
from bea_donations.donation import Donation


@click.group()
def donations() -> None:
    """See who gave, and rehearse."""


@donations.command("list")
@bea.with_host
async def list_(host: bea.Host) -> None:
    """Print each donor's total."""
    click.echo("\n".join(map(str, await ledger.donors(host, None))) or "Nobody has donated yet.")


@donations.command()
@click.argument("message", default="This is a rehearsal.")
@bea.with_host
async def test(host: bea.Host, message: str) -> None:
    """Send her a donation that counts for nobody."""
    donation = Donation(source="test", name="Rehearsal", amount=5, currency="EUR", message=message, counts=False)
    await host.perceive(donation.perception())
    click.echo("Sent. She answers it as soon as she is running.")
