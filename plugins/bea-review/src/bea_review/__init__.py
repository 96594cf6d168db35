"""Her public lines wait until a person, a delay or a judge lets them air."""
