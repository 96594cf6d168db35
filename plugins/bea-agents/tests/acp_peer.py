"""A stand-in for an agent that speaks ACP, made with the protocol's own SDK, which checks all that Bea sends."""

import asyncio

import acp
from acp import schema


def saying(text):
    content = schema.TextContentBlock(type="text", text=text)
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)


class Agent:
    def on_connect(self, client):
        self.client, self.servers = client, []

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, mcp_servers, **_):
        self.servers = [server.name for server in mcp_servers]
        return acp.NewSessionResponse(session_id="thread-1")

    async def load_session(self, cwd, session_id, mcp_servers, **_):
        self.servers = [server.name for server in mcp_servers]
        await self.client.session_update(session_id, saying("Its past."))

    async def prompt(self, prompt, session_id, **_):
        text = prompt[0].text
        answer = f"Done in {session_id} with {self.servers}: {text}"
        if text == "permit":
            call = schema.ToolCallUpdate(tool_call_id="1", title="Shell", raw_input={"command": "make"})
            kinds = ("allow_always", "allow_once", "reject_once")
            options = [schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in kinds]
            reply = await self.client.request_permission(session_id=session_id, tool_call=call, options=options)
            answer = f"It was {reply.outcome.option_id}."
        if text == "spend":
            cost = schema.Cost(amount=100, currency="USD")
            usage = schema.UsageUpdate(session_update="usage_update", used=1, size=2, cost=cost)
            await self.client.session_update(session_id, usage)
        await self.client.session_update(session_id, saying(answer))
        return acp.PromptResponse(stop_reason="end_turn")


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
