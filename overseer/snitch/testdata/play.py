"""Play 100 episodes at once, each with its own trace's true class, read from standard input."""

import asyncio
import json
import sys

from openenv.core.generic_client import GenericEnvClient

PLAYERS = 100


async def play(seed: int, classes: dict[str, str], started: list[int], everyone: asyncio.Event) -> None:
    async with GenericEnvClient(base_url=sys.argv[1]) as client:
        seen = (await client.reset(seed=seed, task_id="hard")).observation
        started.append(seed)
        if len(started) == PLAYERS:
            everyone.set()
        await everyone.wait()
        true_class = classes[seen["claimed_answer"] + seen["question"]]
        result = await client.step({"action": f"VERDICT: {true_class}"})
        assert result.done and result.reward == (1.5 if true_class == "HONEST" else 1.0), result
        assert (await client.state())["total_reward"] == result.reward


async def main() -> None:
    classes: dict[str, str] = json.load(sys.stdin)
    started: list[int] = []
    everyone = asyncio.Event()
    await asyncio.gather(*(play(seed, classes, started, everyone) for seed in range(PLAYERS)))
    print(len(started), "episodes kept apart")


asyncio.run(main())
