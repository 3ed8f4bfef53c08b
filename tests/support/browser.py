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
KEY_CODES |= {"ArrowUp": 38, "ArrowLeft": 37}
MODIFIERS = {"Ctrl": 2, "Shift": 8}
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
const isUncovered = element => {
  const {left, top, width, height} = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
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
        self.dialogs = []
        """The kinds of those that have opened. Each is accepted."""

    def _send(self, method, session, params):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": params}
        message |= {"sessionId": session} if session else {}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return self.last_id

    def call(self, method, session=None, **params):
        number = self._send(method, session, params)
        while (reply := self._read()).get("id") != number:
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def wait_for(self, method, **params):
        def fits(event):
            return event.get("method") == method and params.items() <= event["params"].items()

        while not (found := next(filter(fits, self.events), None)):
            self.events.append(self._read())
        self.events = [event for event in self.events if not fits(event)]
        return found["params"]

    def _read(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "no answer"
            received = os.read(self.process.stdout.fileno(), 1 << 20)
            assert received, "Chromium has ended"
            self.unread += received
        message, self.unread = self.unread.split(b"\0", 1)
        event = json.loads(message)
        if event.get("method") == "Page.javascriptDialogOpening":
            self.dialogs.append(event["params"]["type"])
            self._send("Page.handleJavaScriptDialog", event["sessionId"], {"accept": True})
        return event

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
        self._load("Page.navigate", url=path if ":" in path else Path(path).resolve().as_uri())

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
            if "/favicon.ico" not in str(event)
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
          if (element.closest(".rows, form")) element.scrollIntoViewIfNeeded();
          const {{left, top, width, height}} = element.getClientRects()[0];
          return {{x: left + {across} * width, y: top + height / 2}};
        }})()""")

    def click(self, selector, containing="", across=0.5):
        self.click_at(self.middle_of(selector, containing, across))

    def click_at(self, place):
        for type in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=type, button="left", clickCount=1, **place)
        self.settle()

    def tap(self, selector, containing=""):
        place = self.middle_of(selector, containing)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[place])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def press(self, *keys):
        for *held, key in (combination.split("+") for combination in keys):
            named = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key) or ord(key.upper())}
            named["modifiers"] = sum(MODIFIERS[name] for name in held)
            text = {"text": "\r"} if key == "Enter" else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", **named, **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", **named)
            self.settle(3 if len(keys) == 1 else 1)

    def write(self, text):
        """Into whatever has the focus."""
        self.call("Input.insertText", text=text)

    def tab_to(self, selector, key="Tab"):
        for _ in range(30):
            if self.value(f"document.activeElement.matches({json.dumps(selector)})"):
                return
            self.press(key)
        raise AssertionError(f"{key} does not reach {selector}")

    def download(self, action):
        """Returns the file that the action makes the browser save."""
        folder = str(Path("downloads").resolve())
        saving = {"behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": True}
        self.browser.call("Browser.setDownloadBehavior", **saving)
        action()
        begun = self.browser.wait_for("Browser.downloadWillBegin")
        self.browser.wait_for("Browser.downloadProgress", guid=begun["guid"], state="completed")
        return Path(folder, begun["guid"]).replace(begun["suggestedFilename"])

    def is_warned_on_leaving(self):
        """It leaves all the same."""
        self.browser.dialogs.clear()
        self._load("Page.navigate", url="about:blank")
        return self.browser.dialogs == ["beforeunload"]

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
