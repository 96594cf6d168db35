import signal
import sys

import pytest

from bea.testing import Process


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process.")
def test_ctrl_c_ends_her_while_the_input_is_still_open(tmp_path):
    with Process(tmp_path) as her:
        her.tell("hello")
        her.expect("ack")
        her.popen.send_signal(signal.SIGINT)
        assert her.popen.wait(60) == 0
