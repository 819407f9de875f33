"""Threads, which suffice because LittleCMS, the codecs and numpy release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(work: Callable[[slice], None], parts: Iterable[slice]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, parts))
