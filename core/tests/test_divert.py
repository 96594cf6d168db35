import pytest

import bea
from bea.testing import harness


async def test_a_skill_takes_the_lines_that_it_wants_and_leaves_her_the_rest():
    taken = []

    async def take(line):
        taken.append(line.text)
        return line.trust is bea.Trust.OWNER

    async with harness() as her:
        with her.host.divert("test:work", take):
            with her.host.holding(bea.Perception("fix the", "test:work", her.host.owner.author)):
                await her.settle()
            await her.hear("fix the build", conversation="test:work")
            assert not her.model.requests
            await her.hear("what is this?", "ana", "test:work")
            await her.hear("elsewhere", "ana")
            with pytest.raises(bea.BeaError, match="taken over"), her.host.divert("test:work", take):
                pass
        await her.hear("done", conversation="test:work")
        assert taken == ["fix the build", "what is this?"]
        assert [line.text for line in await her.journal("perception")] == ["what is this?", "elsewhere", "done"]
