"""A simulated iCEBreaker behind a pseudo-terminal, with faults on the line."""

import itertools
import os
import struct
import zlib
from pathlib import Path

import pytest
import serial
from core_networks import random_network, story

from hebbit.emulator.core import Board, stretch
from hebbit.emulator.core.driver import Driver, LinkError
from hebbit.emulator.core.serial_port import SerialPort
from hebbit.emulator.core.simulated_board import simulated_board
from hebbit.emulator.network import Network
from hebbit.sw_model.errors import HebbitError

FAULTS = {
    "a corrupt byte": lambda data: (
        data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 4]) + data[len(data) // 2 + 1 :]
    ),
    "a lost byte": lambda data: data[1:],
    "a truncated frame": lambda data: data[: len(data) // 2],
    "an end too soon": lambda data: data[:2] + b"\xc0" + data[2:],
    "nothing": lambda data: b"",
    "everything twice": lambda data: data + data,
}


@pytest.fixture(scope="module")
def port():
    with simulated_board() as name:
        yield name


def tamper(monkeypatch, direction, fault, when):
    """`when` is given the number of each frame, counted from 0. Returns the numbers of those that were harmed."""
    frames, harmed = itertools.count(), []

    def passed(data):
        if len(data) > 1 and when(number := next(frames)):
            harmed.append(number)
            return fault(data)
        return data

    write, read = serial.Serial.write, serial.Serial.read
    waiting = bytearray()

    def read_frames(line, size=1):
        while not waiting:
            frame = bytearray()
            while not frame.endswith(b"\xc0") and (more := read(line, 1)):
                frame += more
            if not frame:
                return b""
            waiting.extend(passed(bytes(frame)))
        taken = bytes(waiting)
        waiting.clear()
        return taken

    if direction == "to the board":
        monkeypatch.setattr(serial.Serial, "write", lambda line, data: write(line, passed(data)))
    else:
        monkeypatch.setattr(serial.Serial, "read", read_frames)
    return harmed


def frames_of_a_run(port):
    with pytest.MonkeyPatch.context() as patch:
        every = tamper(patch, "to the board", lambda data: data, lambda _: True)
        random_network(1, 7).run(ms=60, backend=Board(port, timeout_s=30))
    return len(every)


@pytest.mark.parametrize("direction", ["to the board", "to the host"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_recovered_from(port, direction, fault, monkeypatch):
    """Each fault falls elsewhere: among them are the loading, the events and the reading back."""
    chosen = frames_of_a_run(port) * [*FAULTS].index(fault) // 6 + (direction == "to the host") * 2
    harmed = tamper(monkeypatch, direction, FAULTS[fault], lambda number: number == chosen)
    assert story(random_network(1, 7), [60], Board(port, timeout_s=1)) == story(random_network(1, 7), [60], "native")
    assert harmed == [chosen]


def test_a_lost_answer_to_events_is_not_taken_for_no_spikes(port, monkeypatch):
    exchange, calls = SerialPort.exchange, itertools.count()

    def failing_once(*arguments):
        answer = exchange(*arguments)
        return answer if next(calls) else answer[:-1]

    monkeypatch.setattr(SerialPort, "exchange", failing_once)
    assert story(random_network(1, 7), [60], Board(port)) == story(random_network(1, 7), [60], "native")


@pytest.mark.parametrize(("method", "call"), [("store", 2), ("run", 1), ("fetch", 4)])
def test_a_core_that_is_cleared_while_it_loads_runs_or_is_read_is_noticed(port, monkeypatch, method, call):
    real, calls = getattr(Driver, method), itertools.count()

    def cleared_once(driver, *arguments):
        if next(calls) == call:
            driver.set(clear=1)
        return real(driver, *arguments)

    monkeypatch.setattr(Driver, method, cleared_once)
    assert story(random_network(1, 7), [60], Board(port)) == story(random_network(1, 7), [60], "native")
    assert next(calls) > call


def test_a_run_whose_board_is_lost_keeps_what_was_done(port, hebbit, monkeypatch):
    def unplugged(*arguments):
        raise OSError("no such device")

    commit = stretch.Stretch.commit
    monkeypatch.setattr(stretch, "_MOST_KEPT", 0)
    monkeypatch.setattr(
        stretch.Stretch, "commit", lambda it: (commit(it), monkeypatch.setattr(serial.Serial, "write", unplugged))
    )
    done = hebbit(f"run {Path(__file__).parents[2]}/examples/core.toml --backend board --port {port} --out kept")
    assert done.status == 2
    assert "no such device" in done.err and "has stopped at 0.1 ms" in done.err
    assert Network.load("kept/checkpoint.npz").time_ms == 0.1


def test_a_line_that_stays_bad_ends_in_an_error_and_changes_nothing(port, monkeypatch):
    network = random_network(1, 7)
    before, spikes = network.state_digest(), network.record_spikes(network["a"])
    tamper(monkeypatch, "to the board", FAULTS["a corrupt byte"], lambda number: number > 10)
    with pytest.raises(LinkError, match="reached the board damaged, at the last of 3 attempts"):
        network.run(ms=60, backend=Board(port))
    assert (network.time_ms, network.state_digest(), len(spikes)) == (0, before, 0)


def test_a_silent_board_ends_in_an_error():
    ours, theirs = os.openpty()
    with pytest.raises(LinkError, match=r"did not answer for 0.1 s.*bitstream"):
        random_network(1, 7).run(ms=1, backend=Board(os.ttyname(theirs), timeout_s=0.1))
    os.close(ours)
    os.close(theirs)


def test_a_device_that_never_stops_talking_ends_in_an_error(port, monkeypatch):
    monkeypatch.setattr(serial.Serial, "read", lambda line, size=1: b"$GPGGA,")
    with pytest.raises(LinkError, match="does not end"):
        random_network(1, 7).run(ms=1, backend=Board(port, timeout_s=0.1))


def test_a_port_that_is_not_there_is_named(tmp_path):
    with pytest.raises(HebbitError, match=r"cannot open the serial port .*ttyUSB9"):
        random_network(1, 7).run(ms=1, backend=Board(tmp_path / "ttyUSB9"))


def test_the_bytes_on_the_wire_are_the_documented_ones():
    def framed(body):
        whole = body + struct.pack("<I", zlib.crc32(body))
        return whole.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"

    with simulated_board() as port, serial.Serial(port, timeout=30) as line:
        for request, reply in [
            (framed(b"\xc0" + b"\x0c\x01\x00\x00\x00\x00"), framed(b"\xc0" + b"\x01\x00BH" + b"\x00\x01\x00\x00")),
            (
                b"\xc0" + framed(b"\xdb" + b"\x05\x00\x0d\x00\x00\x00" + b"\x01"),
                framed(b"\xdb"),
            ),  # an item is cut short
            (framed(bytes(507)), None),
            (framed(bytes(508)), framed(b"")),
            (b"\x01\xc0", framed(b"")),
        ]:
            line.write(request)
            answer = line.read_until(b"\xc0")
            assert answer == reply if reply else len(answer) > 80
