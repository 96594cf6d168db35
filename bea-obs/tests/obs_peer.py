"""A real OBS on a virtual screen, with a home of its own."""

import base64
import io
import os
import socket
import subprocess
import time

import obsws_python
import websocket
from obsws_python.error import OBSSDKError
from PIL import Image
from screen_peer import VirtualScreen

PASSWORD = "a-password-for-the-tests"
WIDTH, HEIGHT = 1280, 720
_GLOBAL = """[General]
FirstRun=true
LastVersion=2147483647
[Basic]
Profile=Tests
ProfileDir=Tests
[BasicWindow]
PreviewEnabled=false
[OBSWebSocket]
FirstLoad=false
ServerEnabled=true
ServerPort={port}
AuthRequired=true
ServerPassword={password}
"""
_PROFILE = f"[General]\nName=Tests\n[Video]\nBaseCX={WIDTH}\nBaseCY={HEIGHT}\nOutputCX=64\nOutputCY=36\nFPSCommon=10\n"


class ObsPeer:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.port = taken.getsockname()[1]
        self.folder = folder
        (profile := folder / "obs-studio/basic/profiles/Tests").mkdir(parents=True)
        (profile / "basic.ini").write_text(_PROFILE)
        (folder / "obs-studio/global.ini").write_text(_GLOBAL.format(port=self.port, password=PASSWORD))

    def __enter__(self):
        self._screen = VirtualScreen(640, 480).__enter__()
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        self._screen.__exit__()

    def start(self):
        places = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"), str(self.folder))
        environment = {"PATH": os.environ["PATH"], "DISPLAY": self._screen.display, "LIBGL_ALWAYS_SOFTWARE": "1"}
        environment |= places
        with (self.folder / "log").open("w") as log:
            command = ["obs", "--multi", "--disable-missing-files-check", "--websocket_ipv4_only"]
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                return self.ask("GetCurrentProgramScene")
            except (OSError, OBSSDKError, websocket.WebSocketException):
                time.sleep(0.1)
        raise AssertionError(f"OBS did not start:\n{(self.folder / 'log').read_text()[-2000:]}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def config(self, **more):
        settings = {"obs_host": "127.0.0.1", "obs_port": self.port, "obs_password": PASSWORD, "obs_timeout": 20, **more}
        return {f"skills.stage.{key}": value for key, value in settings.items()}

    def ask(self, request, **data):
        with obsws_python.ReqClient(host="127.0.0.1", port=self.port, password=PASSWORD, timeout=20) as client:
            return client.send(request, data, raw=True)

    def settings(self, source):
        return self.ask("GetInputSettings", inputName=source)["inputSettings"]

    def screenshot(self, source="Scene", **size):
        address = self.ask("GetSourceScreenshot", sourceName=source, imageFormat="png", **size)["imageData"]
        return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGBA")
