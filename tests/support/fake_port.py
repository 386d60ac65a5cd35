"""A Port with no browser behind it: one page of fixed elements, and a log of every command that changes it."""

import json
import re

from iris.port import ProtocolError

URL = "https://shop.test/"
CHANGING = re.compile(r"Input\.(dispatch|insert)|Page\.(navigate|reload)|DOM\.setFileInputFiles")
ELEMENTS = [("button", "Save"), ("button", "Delete"), ("textbox", "Name"), ("button", "Twin"), ("button", "Twin")]


class FakePage:
    """It is its own DevTools session."""

    closed, gone, opener, page, url = False, None, None, None, URL

    def __init__(self, port):
        self.port, self.downloads, self.handlers, self.typed, self.answer = port, [], {}, "", None

    def emit(self, event, params):
        for handler in self.handlers.get(event, ()):
            handler(params)

    def on(self, event, handler):
        self.handlers.setdefault(event, []).append(handler)

    def serve(self, event, handler):
        pass

    async def channel(self):
        return self

    async def new_frame_channels(self):
        return []

    def answer_dialogs(self, answer):
        self.answer = answer

    async def resize(self, width, height):
        self.port.change("resize")

    async def bring_to_front(self):
        self.port.change("switch")

    async def screenshot(self, **_):
        return b"png"

    async def begin(self, method, params=None, *, timeout_ms):
        reply = await self.send(method, params, timeout_ms=timeout_ms)

        async def wait():
            return reply

        return wait

    async def post(self, method, params):
        await self.send(method, params, timeout_ms=0)

    async def send(self, method, params=None, *, timeout_ms):
        if CHANGING.match(method):
            self.port.change(method)
            self.typed += params.get("text", "")
            if method.startswith("Page."):
                self.emit("Page.navigatedWithinDocument", {"frameId": "top", "url": params.get("url", f"{URL}#")})
            if params.get("type") == "mouseReleased" and self.port.dialog:
                self.port.answers.append(self.answer("confirm", self.port.dialog))
        if method == "Page.addScriptToEvaluateOnNewDocument":
            context = {"id": 1, "uniqueId": "one", "name": params["worldName"], "auxData": {"frameId": "top"}}
            self.emit("Runtime.executionContextCreated", {"context": context})
        if method == "Runtime.evaluate" and (call := re.match(r'irisWorld.call\("(\w+)",(.*)\)', params["expression"])):
            return {"result": {"value": json.dumps(self.call(call[1], json.loads(call[2])))}}
        return {
            "targetInfo": {"targetId": "top", "title": "Shop"},
            "resultCount": 0,
            "stream": "pdf",
            "data": "%PDF-",
            "eof": True,
            "currentIndex": 1,
            "entries": [{"id": at} for at in range(3)],
            "result": {"objectId": "node"},
        }

    def call(self, name, request):
        if name == "extract":
            box = {"x": 0, "y": 0, "width": 9, "height": 9}
            elements = [
                {"ref_id": f"e{at}", "role": role, "name": name, "bounds": box, "path": f"/b[{at}]"}
                | ({"tag": "input"} if role == "textbox" else {})
                for at, (role, name) in enumerate(ELEMENTS, 1)
            ]
            file = {"ref_id": "e9", "role": "button", "name": "File", "tag": "input", "attributes": {"type": "file"}}
            viewport = {"width": 99, "height": 99}
            return {"url": URL, "viewport": viewport, "elements": [*elements, {**file, "bounds": box}], "next_ref": 10}
        if name in ("scroll", "select"):
            self.port.change(name)
        if name == "finish" and self.port.reports:
            return self.port.reports.pop(0)
        ready = {"x": 1, "y": 1, "blurs": False, "selected": True, "empty": True, "multiple": False, "disabled": False}
        ready |= dict.fromkeys(("boxes", "keyed", "password", "needsClick"), False)
        seen = {"began": True, "clicks": 1, "value": self.typed, "text": "Save", "stopped": ""}
        others = {
            "secretBoxes": [],
            "outOfSight": [],
            "structure": "",
            "nextChange": 0,
            "heard": False,
            "setsTimers": False,
        }
        others["widgetList"] = None
        others["fieldValues"] = [None] * len(request or ())
        others["arrival"] = {"shown": [], "login": False, "invalid": False, "fields": [], "values": []}
        others["restlessness"] = {"timers": False, "busy": False, "ageMs": 0}
        return others.get(name, {**ready, **seen})


class FakePort:
    borrowed, secrets = None, ()

    def __init__(self):
        self.pages = [FakePage(self)]
        self.changes, self.answers = [], []
        self.reports = []
        """What the guard says of the next clicks, in place of "it landed"."""
        self.dialog = None
        self.on_change = lambda: None

    def change(self, what):
        self.changes.append(what)
        self.on_change()

    async def new_page(self):
        self.change("new tab")
        self.pages.append(FakePage(self))
        return self.pages[-1]

    async def browser_channel(self):
        raise ProtocolError("There is no browser.")

    async def pause(self, ms):
        pass

    next_event = pause

    async def offload(self, work):
        return work()

    async def ask(self, callback, argument):
        return callback(argument)

    async def close(self):
        pass
