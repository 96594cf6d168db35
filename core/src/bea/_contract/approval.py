"""A question that only a person can answer."""

from attrs import field, frozen

from bea._contract.events import new_id


@frozen
class Approval:
    """Something that she may do only after a yes. Skills show it through the `approve` hook."""

    question: str
    """Exactly what would be done. Parts of it were written by a model: show it as plain text."""
    conversation: str = ""
    asked_by: tuple[str, ...] = ()
    """The `platform:id` of those who addressed her in that turn."""
    id: str = field(factory=new_id)
