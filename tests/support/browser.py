"""Drives headless Chromium through its DevTools pipe, with real keys, clicks and taps."""

import base64
import json
import os
import select
import subprocess
from pathlib import Path

FLAGS = (
    "--headless --disable-gpu --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe "
    "--disable-features=BackForwardCache,IsolateSandboxedIframes"
)
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowDown": 40}
PATIENCE_SECONDS = 120
HELPERS = """
const all = selector => [...document.querySelectorAll(selector)];
const one = selector => document.querySelector(selector);
const frames = async count => { while (count--) await new Promise(requestAnimationFrame); };
const isInView = thing => {
  const box = thing.getClientRects()[0];
  const hit = box && document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return Boolean(hit?.closest("main"));
};
const rangeOf = (parent, start, end) => {
  const walker = document.createTreeWalker(parent, NodeFilter.SHOW_TEXT), range = new Range();
  for (let node, at = 0; node = walker.nextNode(); at += node.length) {
    if (at <= start && start < at + node.length) range.setStart(node, start - at);
    if (at < end && end <= at + node.length) range.setEnd(node, end - at);
  }
  return range;
};
const wordBoxes = parent => [...parent.textContent.matchAll(/[\\p{L}\\p{N}]+/gu)].map(word => {
  const range = rangeOf(parent, word.index, word.index + word[0].length);
  const {left, top} = range.getBoundingClientRect();
  return {word: word[0], left, top: Math.round(top)};
});
"""


class Browser:
    def __init__(self, program, profile):
        root = ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium reads from descriptor 3 and writes to 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command = [*shell, program, *FLAGS.split(), *root, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.last_id, self.events = b"", 0, []

    def call(self, method, session=None, **params):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": params}
        message |= {"sessionId": session} if session else {}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self._read()).get("id") != self.last_id:
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def wait_for(self, method):
        while not any(event.get("method") == method for event in self.events):
            self.events.append(self._read())
        self.events = [event for event in self.events if event.get("method") != method]

    def _read(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "no answer"
            received = os.read(self.process.stdout.fileno(), 1 << 20)
            assert received, "Chromium has ended"
            self.unread += received
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def close(self):
        with self.process:  # it ends when its pipe is closed
            pass


class Tab:
    def __init__(self, browser):
        self.browser, self.context = browser, {}
        target = browser.call("Target.createTarget", url="about:blank")
        self.session = browser.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def open(self, path, width=1100, height=700, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self._load("Page.navigate", url=Path(path).resolve().as_uri())

    def back(self):
        history = self.call("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] - 1]
        self._load("Page.navigateToHistoryEntry", entryId=entry["id"])

    def _load(self, method, **params):
        self.context = {}
        self.call(method, **params)
        self.browser.wait_for("Page.loadEventFired")
        self.settle()

    def enter_frame(self):
        """Look at the page's one frame from now on. To be clicked, it must be at the top left."""
        (child,) = self.call("Page.getFrameTree")["frameTree"]["childFrames"]
        world = self.call("Page.createIsolatedWorld", frameId=child["frame"]["id"])
        self.context = {"contextId": world["executionContextId"]}

    def take_errors(self):
        """Exceptions, and whatever the browser refused to do."""
        events, self.browser.events = self.browser.events, []
        return [
            event["params"]
            for event in events
            if event.get("method") == "Runtime.exceptionThrown"
            or event.get("params", {}).get("entry", {}).get("level") == "error"
        ]

    def value(self, expression):
        code = f"(async () => {{ {HELPERS} return ({expression}); }})()"
        options = {"awaitPromise": True, "returnByValue": True, **self.context}
        reply = self.call("Runtime.evaluate", expression=code, **options)
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        return reply["result"].get("value")

    def settle(self, frames=3):
        self.value(f"frames({frames})")

    def texts(self, selector):
        return self.value(f"all({json.dumps(selector)}).map(element => element.textContent)")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def middle_of(self, selector, containing="", across=0.5):
        """Of the first such element with that text, once it is scrolled into view."""
        return self.value(f"""(async () => {{
          const fits = element => element.textContent.includes({json.dumps(containing)});
          const element = all({json.dumps(selector)}).find(fits);
          for (let aims = 0; aims < 4 && element.closest("main") && !isInView(element); aims++) {{
            element.scrollIntoView({{block: "center"}});
            await frames(3);
          }}
          if (element.closest(".rows")) element.scrollIntoViewIfNeeded();
          const {{left, top, width, height}} = element.getClientRects()[0];
          return {{x: left + {across} * width, y: top + height / 2}};
        }})()""")

    def click(self, selector, containing="", across=0.5):
        place = self.middle_of(selector, containing, across)
        for type in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=type, button="left", clickCount=1, **place)
        self.settle()

    def tap(self, selector, containing=""):
        place = self.middle_of(selector, containing)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[place])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def press(self, key):
        named = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key) or ord(key.upper())}
        text = {"text": "\r"} if key == "Enter" else {}
        self.call("Input.dispatchKeyEvent", type="keyDown", **named, **text)
        self.call("Input.dispatchKeyEvent", type="keyUp", **named)
        self.settle()

    def type(self, selector, text):
        self.value(f"one({json.dumps(selector)}).select()")
        self.call("Input.insertText", text=text)

    def slide(self, selector, value):
        self.value(f"""["input", "change"].forEach(type => {{
          Object.assign(one({json.dumps(selector)}), {{value: {value}}})
            .dispatchEvent(new Event(type, {{bubbles: true}}));
        }})""")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])
