"""Programs that print their answer as text."""

import re

from bea.llm import Usage
from bea_agents.backends.run import Run
from bea_agents.processes import Child

_AIDER_BILL = re.compile(
    r"^Tokens: ([\d.]+k?) sent.*? ([\d.]+k?) received\.(?:\s+Cost: \$([\d.]+) message,\s+\S+\s+session\.)?",
    re.MULTILINE,
)
_AIDER_BANNER = re.compile(r"\A.*?^Aider v.*?\n\n", re.MULTILINE | re.DOTALL)
_OWN_STATE = "kept"  # these threads have no name: each is all that its line's state folder holds


async def converse_with_crush(run: Run, child: Child) -> str:
    await child.write(run.prompt, last=True)
    answer = await child.read_all()
    run.thread = _OWN_STATE
    return answer


async def converse_with_aider(run: Run, child: Child) -> str:
    await child.write("", last=True)
    run.thread = _OWN_STATE
    output = (await child.read_all()).replace("\r\n", "\n")
    if bills := _AIDER_BILL.findall(output):
        read, written, usd = (sum(map(_number, column)) for column in zip(*bills, strict=True))
        run.usage = Usage(int(read), int(written), usd=usd or None)
    return _AIDER_BANNER.sub("", _AIDER_BILL.sub("", output))


def _number(text: str) -> float:
    return float(text.replace("k", "e3") or 0)
