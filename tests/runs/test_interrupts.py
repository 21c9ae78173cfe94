import signal

import pytest

from tlrl_embedded.runs.workers import interrupt_postponed


@pytest.mark.parametrize(("presses", "finishes"), [(1, True), (2, False)])
def test_one_interrupt_waits_for_the_block_and_a_second_does_not(presses, finishes):
    finished = []

    def work():
        with interrupt_postponed():
            for _ in range(presses):
                signal.raise_signal(signal.SIGTERM)
            finished.append(True)

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
        assert signal.getsignal(signal.SIGTERM) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGTERM, before)
    assert bool(finished) == finishes
