"""A device for machines with no card: calls only join a queue, which one thread works through."""

import time
from concurrent.futures import ThreadPoolExecutor

import subject

queue = ThreadPoolExecutor(1)


def product(a):
    queue.submit(time.sleep, 0.005)


def xbench_synchronize():
    queue.submit(int).result()


def by_timeit(a, calls):
    return subject.by_timeit(a, calls, product, lambda _: xbench_synchronize())
