"""Drives `alcove acp` with the protocol's own client, and prints what came of it."""

import asyncio
import json
import os
import sys

import acp
from acp.schema import AllowedOutcome, RequestPermissionResponse, ResourceContentBlock, TextContentBlock


def text(words):
    return TextContentBlock(type="text", text=words)


class Editor:
    def __init__(self):
        self.updates, self.asked, self.answers = [], [], ["reject_once", "allow_once"]

    async def session_update(self, session_id, update, **_):
        self.updates.append(update.model_dump(by_alias=True, exclude_none=True, mode="json"))

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append([tool_call.title, tool_call.content[0].content.text])
        kind = self.answers.pop(0)
        chosen = next(option.option_id for option in options if option.kind == kind)
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=chosen))


async def main(program, server):
    first, second, folder = Editor(), Editor(), os.getcwd()
    async with acp.spawn_agent_process(first, program, "acp", "--server", server, env=os.environ) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        session = (await agent.new_session(cwd=folder, mcp_servers=[])).session_id
        await agent.new_session(cwd=folder, mcp_servers=[])
        link = ResourceContentBlock(type="resource_link", name="a b.txt", uri=f"file://{folder}/a%20b.txt")
        reasons = [(await agent.prompt(session_id=session, prompt=[text("Look at"), link])).stop_reason]
        stalled = asyncio.create_task(agent.prompt(session_id=session, prompt=[text("More")]))
        while "Stalling" not in json.dumps(first.updates):
            await asyncio.sleep(0.01)
        await agent.cancel(session_id=session)
        reasons.append((await stalled).stop_reason)
    async with acp.spawn_agent_process(second, program, "acp", env=os.environ) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        listed = [one.session_id for one in (await agent.list_sessions(cwd=folder)).sessions]
        await agent.load_session(cwd=folder, session_id=session, mcp_servers=[])
        reasons.append((await agent.prompt(session_id=session, prompt=[text("Again")])).stop_reason)
    result = {"reasons": reasons, "asked": first.asked, "updates": first.updates, "replayed": second.updates}
    print(json.dumps(result | {"is_listed_alone": listed == [session]}))


asyncio.run(main(*json.load(sys.stdin)))
