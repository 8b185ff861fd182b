"""Talks to the guard with the openai package, and prints what arrives."""

import itertools
import sys
from typing import Any

import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key="anything")
names = ["verify_identity", "process_refund"]
tools = [{"type": "function", "function": {"name": name}} for name in names]
turns = ["Hello there", "CALL process_refund", "Sure. CALL process_refund", "CALL verify_identity", "CALL process_refund"]


def answer(stream: bool, **request: Any) -> Any:
    if not stream:
        return client.chat.completions.create(**request).choices[0].message
    with client.chat.completions.stream(**request) as events:
        for event in events:
            if "tool_calls" in event.type and "Sure" in request["messages"][-1]["content"]:
                print("a forbidden call arrived")
        return events.get_final_completion().choices[0].message


for stream, named in itertools.product([False, True], repeat=2):
    headers = {"x-session-id": f"session-{stream}"} if named else {}
    messages: "list[dict[str, Any]]" = []
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        try:
            message = answer(stream, model="m", messages=messages, tools=tools, extra_headers=headers)
        except openai.APIError as error:
            print("error", error.code)
            continue
        messages.append(message.model_dump(exclude_none=True))
        print(message.tool_calls[0].function.name if message.tool_calls else message.content)
