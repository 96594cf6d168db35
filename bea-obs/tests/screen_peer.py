"""A real X display."""

import subprocess


class VirtualScreen:
    def __init__(self, width, height, display=""):
        self._size = f"{width}x{height}x24"
        self.display = display

    def __enter__(self):
        command = ["Xvfb", *filter(None, [self.display]), "-displayfd", "1", "-screen", "0", self._size]
        command += ["-nolisten", "tcp", "-noreset"]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = ":" + self._process.stdout.readline().strip()
        return self

    def __exit__(self, *error):
        self._process.terminate()
        self._process.communicate()
