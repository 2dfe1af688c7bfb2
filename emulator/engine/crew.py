"""Sharing one tick's rows or columns among threads.

The work is cut into parts by partner, so no two threads touch one synapse or one neuron, and any number of threads
gives the same result. Parts are taken by ticket, and the leader takes them too, so it never waits for a thread that
has not turned up.
"""

from typing import Any

import numpy as np

from ...sw_model.compiled import routine, step
from .lines import run_lines
from .machine import atomic_add, atomic_load, atomic_swap, give_way

# The board that the threads share. What is written often has a cache line of its own.
TICKETS, DONE, TOUCHED, REACHED = 0, 16, 17, 18
PROJECTION, ALONG, PARTS, DISMISSED, WORTH_SHARING, SHAREABLE, WORK = range(1, 8)
BOARD_SIZE = 32
_SPINS = 2000  # before a waiting thread offers its core to others


@step
def share(board: Any, groups: Any, projections: Any, sides: Any, index: int, along: int) -> int:
    """Run a projection's rows or columns, and return the synapses that were touched."""
    projection, side = projections[index], sides[index, along]
    post = groups[projection.post]
    worthwhile = side.count * side.typical >= board[WORTH_SHARING]
    if worthwhile and board[PARTS] > 1:
        board[PROJECTION], board[ALONG] = index, along
        board[DONE] = board[TOUCHED] = board[REACHED] = 0
        atomic_swap(_place(board, TICKETS), board[PARTS])
        _work(board, groups, projections, sides)
        spins = 0
        while atomic_load(_place(board, DONE), 0) < board[PARTS]:
            spins = _idle(spins)
        touched, reached = board[TOUCHED], board[REACHED]
    else:
        whole: Any = np.int64(0), np.int64(1)  # as literals, each would be compiled apart
        touched, reached = run_lines(projection, side, post, along, whole[0], whole[1])
    if worthwhile:
        board[SHAREABLE] += touched
    projection.events += touched
    side.reached += reached
    return touched


@routine
def assist(board: Any, groups: Any, projections: Any, sides: Any) -> None:
    spins = 0
    while not atomic_load(_place(board, DISMISSED), 0):
        if atomic_load(_place(board, TICKETS), 0) > 0:
            _work(board, groups, projections, sides)
            spins = 0
        spins = _idle(spins)


@routine
def _work(board: Any, groups: Any, projections: Any, sides: Any) -> None:
    while True:
        ticket = atomic_add(_place(board, TICKETS), -1)
        if ticket <= 0:
            return
        index, along = board[PROJECTION], board[ALONG]
        post = groups[projections[index].post]
        touched, reached = run_lines(projections[index], sides[index, along], post, along, ticket - 1, board[PARTS])
        atomic_add(_place(board, TOUCHED), touched)
        atomic_add(_place(board, REACHED), reached)
        atomic_add(_place(board, DONE), 1)


@step
def _place(board: Any, index: int) -> Any:
    return np.int64(board.ctypes.data) + 8 * index


@step
def _idle(spins: int) -> int:
    if spins >= _SPINS:
        give_way()
    return spins + 1
