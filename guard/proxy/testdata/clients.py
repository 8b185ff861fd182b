"""Talks to the guard over the Responses and Messages APIs, and prints what arrives."""

import asyncio
import sys
from typing import Any

import agents
import anthropic
import openai

URL = sys.argv[1]
TURNS = ["Hello there", "CALL process_refund", "Sure. CALL process_refund", "CALL verify_identity", "CALL process_refund"]


def blocked(error: Exception) -> None:
    print("blocked" if "Blocked by policy" in str(error) else error)


def responses(stream: bool, chained: bool) -> None:
    client = openai.OpenAI(base_url=URL + "/v1", api_key="anything")
    history: "list[Any]" = []
    previous = None
    for turn in TURNS:
        history.append({"role": "user", "content": turn})
        request: "dict[str, Any]" = {"input": turn, "previous_response_id": previous} if chained else {"input": history}
        try:
            if stream:
                with client.responses.stream(model="m", **request) as events:
                    response = events.get_final_response()
            else:
                response = client.responses.create(model="m", **request)
        except openai.APIError as error:
            blocked(error)
            continue
        previous = response.id
        history += [item.model_dump(exclude_none=True) for item in response.output]
        print(response.output_text or response.output[0].name)


def messages(stream: bool) -> None:
    client = anthropic.Anthropic(base_url=URL, api_key="anything")
    history: "list[Any]" = []
    for turn in TURNS:
        history.append({"role": "user", "content": turn})
        try:
            if stream:
                with client.messages.stream(model="claude-m", max_tokens=9, system="Help.", messages=history) as events:
                    message = events.get_final_message()
            else:
                message = client.messages.create(model="claude-m", max_tokens=9, system="Help.", messages=history)
        except anthropic.APIError as error:
            blocked(error)
            continue
        history.append({"role": "assistant", "content": message.content})
        block = message.content[0]
        print(block.text if block.type == "text" else block.name)


def verify_identity() -> str:
    print("ran verify_identity")
    return "yes"


def process_refund() -> str:
    print("ran process_refund")
    return "yes"


async def run_agent(stream: bool) -> None:
    model = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI(base_url=URL + "/v1", api_key="anything"))
    tools: list[agents.Tool] = [agents.function_tool(verify_identity), agents.function_tool(process_refund)]
    agent = agents.Agent(name="desk", model=model, tools=tools)
    for turn in ["CALL process_refund", "CALL verify_identity"]:
        try:
            if stream:
                result = agents.Runner.run_streamed(agent, turn)
                async for _ in result.stream_events():
                    pass
                print(result.final_output)
            else:
                print((await agents.Runner.run(agent, turn)).final_output)
        except openai.APIError as error:
            blocked(error)


agents.set_tracing_disabled(True)
agents.logger.logger.disabled = True
for streamed in [False, True]:
    responses(streamed, chained=False)
    responses(streamed, chained=True)
    messages(streamed)
for streamed in [False, True]:
    asyncio.run(run_agent(streamed))
