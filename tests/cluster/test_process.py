import asyncio

from sava.wiring.process import run_to_end


def test_a_cancellation_that_comes_with_the_answer_still_stops_the_task(monkeypatch):
    monkeypatch.setattr(asyncio, "wait_for", asyncio.wait_for)  # to have it put back

    async def race():
        answer = asyncio.get_running_loop().create_future()
        waiting = asyncio.create_task(asyncio.wait_for(answer, 60))
        await asyncio.sleep(0)
        answer.set_result(None)
        waiting.cancel()
        await asyncio.wait([waiting])
        return waiting.cancelled()

    assert run_to_end(race())
