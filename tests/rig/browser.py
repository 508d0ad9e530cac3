"""Real Chromium, driven over its DevTools protocol, and a `basalt ui` for it to open."""

import base64
import json
import os
import platform
import signal
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import count
from urllib.request import urlopen

import websocket

from basalt.sandbox.programs import Package, program
from rig.brokers import running
from rig.eventually import eventually
from rig.operators import BASALT

_ARCH = f"{platform.machine()}-linux-gnu"
_LIBRARIES = (f"usr/lib/{_ARCH}", f"lib/{_ARCH}", f"usr/lib/{_ARCH}/pulseaudio")
CHROMIUM = Package(
    ("chromium-headless-shell",),
    debian="chromium-headless-shell fonts-inter fonts-dejavu-core",
    folders=("usr/lib/chromium",),
    environment={"LD_LIBRARY_PATH": ":".join(f"{{prefix}}/{each}" for each in _LIBRARIES)},
)
FONTS = """<fontconfig>
  <dir>{fonts}</dir><cachedir>{cache}</cachedir>
  <alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>
</fontconfig>"""
FLAGS = (
    "--remote-debugging-port=0",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # Chromium's sandbox refuses to run as root.
)
_KEY_CODES = {"Enter": 13, "Tab": 9, "Escape": 27, "End": 35, "Home": 36, "ArrowUp": 38, "ArrowDown": 40}
CONTRAST = """(() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    paint.fillStyle = colour;
    paint.fillRect(0, 0, 1, 1);
    const pixel = [...paint.getImageData(0, 0, 1, 1).data];
    const [r, g, b] = pixel.map((each) => ((each / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *")].filter((node) => node.firstChild instanceof Text);
  return Math.min(...texts.map((node) => {
    const ratio = light(getComputedStyle(node).color) / light(behind(node));
    return Math.max(ratio, 1 / ratio);
  }));
})()"""
"""The least contrast of any text on the page."""


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self.errors = []
        """Uncaught exceptions, and whatever the page's security policy has blocked."""
        self.requests = []
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        wanted = next(self._ids)
        self._socket.send(json.dumps({"id": wanted, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != wanted:
            event, facts = message.get("method"), message.get("params")
            if event == "Runtime.exceptionThrown":
                self.errors.append(facts["exceptionDetails"])
            elif event == "Log.entryAdded" and facts["entry"]["source"] == "security":
                self.errors.append(facts["entry"])
            elif event == "Network.requestWillBeSent":
                self.requests.append(facts["request"]["url"])
        assert "error" not in message, message
        return message["result"]

    def open(self, url, width=1280, height=800, scheme="light", scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 500}
        self.call("Page.navigate", url="about:blank")
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Page.navigate", url=url)

    def js(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.js(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => each.textContent)"
        )

    def shows(self, text, selector="body"):
        """Wait until the first element that matches has this text."""

        def shown():
            assert text in self.texts(selector)[0], (self.texts(selector), self.errors)
            return True

        eventually(shown, 30, 0.05)

    def click(self, selector):
        """With the mouse, so that whatever covers the element gets the click instead."""
        node = f"document.querySelector({json.dumps(selector)})"
        place = f"{node}.scrollIntoView({{block: 'nearest'}}), {node}.getClientRects()[0].toJSON()"

        def at_rest():
            box = self.js(place)
            time.sleep(0.1)
            return box == self.js(place) and box

        box = eventually(at_rest, 30, 0.05)
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for step in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **point)

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            facts = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **facts)
            self.call("Input.dispatchKeyEvent", type="keyUp", **facts)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextmanager
def chromium(folder):
    port_file = folder / "profile" / "DevToolsActivePort"
    launcher, fonts = program(CHROMIUM.programs[0], CHROMIUM), folder / "fonts.conf"
    # Only the fonts that came with it, so that a page is laid out the same on every machine.
    fonts.write_text(FONTS.format(fonts=launcher.parent.parent / "files/usr/share/fonts", cache=folder))
    command = [
        launcher,
        *FLAGS,
        f"--user-data-dir={port_file.parent}",
        "about:blank",
    ]

    def address():
        with urlopen(f"http://127.0.0.1:{port_file.read_text().split()[0]}/json") as reply:
            return json.load(reply)[0]["webSocketDebuggerUrl"]

    with (
        running("chromium", command, folder, port_file.exists, {"FONTCONFIG_FILE": str(fonts)}),
        closing(websocket.create_connection(eventually(address), 60, suppress_origin=True)) as socket,
    ):
        yield Tab(socket)


@contextmanager
def basalt_ui(kubeconfig, *arguments, environment=()):
    """Yields the process, with the address that it printed as `url`."""
    command = [BASALT, "ui", *arguments, *([] if environment else ["--no-browser"])]
    environment = {**os.environ, "KUBECONFIG": str(kubeconfig), **dict(environment)}
    process = subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        process.url = process.stdout.readline().strip()
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            _, err = process.communicate(timeout=20)
        finally:
            process.kill()
        assert "Traceback" not in err and process.returncode == 0, err
