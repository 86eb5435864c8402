"""Vela on the simulator, as a system under test for Arm's runner. Its argument is a target, as for `tosafuzz.sut`."""

from . import sut


class TosaSUTRunner(sut.TosaSUTRunner):
    default_target = "vela:npu=ethos-u85-256"
