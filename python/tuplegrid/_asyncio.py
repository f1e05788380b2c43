"""A browser's asynchronous methods. Each slice of a wait runs on a thread."""

import asyncio
import concurrent.futures
import functools
import os
import sys

from tuplegrid._native import Browser, Turn
from tuplegrid.records import Duration


@functools.cache
def _threads() -> concurrent.futures.Executor:
    # One for each browser that waits: in the loop's small pool, idle ones would hold up the rest.
    return concurrent.futures.ThreadPoolExecutor(sys.maxsize, "tuplegrid")


os.register_at_fork(after_in_child=_threads.cache_clear)


async def _wait_a_slice[Item](turn: Turn[Item]) -> None:
    """Ends only once the slice has, so that nothing is taken after a cancellation is raised."""
    work = _threads().submit(turn.wait)
    finished = asyncio.wrap_future(work)
    cancellation = None
    try:
        while not finished.done():
            try:
                await asyncio.wait([finished])
            except asyncio.CancelledError as error:
                turn.cancel()
                cancellation = error
    finally:
        # Blocks only if the coroutine is closed without being run to its end.
        concurrent.futures.wait([work])
    failure = finished.exception()
    if raised := cancellation or failure:
        raise raised


async def next_batch_async[Item](
    browser: Browser[Item], limit: int, timeout: Duration | None = None
) -> list[Item]:
    turn = Turn(browser, limit, timeout)
    try:
        while not turn.is_over():
            await _wait_a_slice(turn)
        return turn.deliver()
    except BaseException:
        turn.give_up()
        raise


async def next_async[Item](browser: Browser[Item], timeout: Duration | None = None) -> Item | None:
    items = await next_batch_async(browser, 1, timeout)
    return items[0] if items else None


async def __anext__[Item](browser: Browser[Item]) -> Item:
    item = await next_async(browser)
    if item is None:
        raise StopAsyncIteration
    return item
