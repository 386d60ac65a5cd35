"""Hand Iris's world what only the debugger can see: listeners, closed shadow roots and the ids of frames."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from iris.page.tab import Document, DocumentGone, Tab
from iris.port import Json, ProtocolError, Reply

_FACTS = {
    **dict.fromkeys(("click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"), "pointer"),
    **dict.fromkeys(("keydown", "keypress"), "key"),
    **dict.fromkeys(("input", "beforeinput", "keyup"), "edit"),
}
# Each node costs a command. Past the first bound, links and buttons are weeded out in one.
_WEED_FROM = 12
_MOST_NODES = 3_000
_BATCH = 50
_SEARCHES_KEPT = 8
_HAND = "function (facts, ...nodes) { nodes.forEach((node, at) => irisWorld.hand(node, facts[at])); }"


async def _root(tab: Tab, document: Document) -> str:
    if document.object_id is None:
        document.object_id = (await tab.evaluate(document, "(irisWorld.call, document)"))["objectId"]
    return str(document.object_id)


async def _hand(tab: Tab, document: Document, found: set[tuple[int, str]]) -> bool:
    """Tell the world the facts it lacks. True if there were any."""
    facts: dict[int, list[str]] = {}
    for node, fact in sorted(found - document.handed)[:_MOST_NODES]:
        facts.setdefault(node, []).append(fact)
    arguments, told, root = [], [], ""
    nodes = list(facts)
    where = {"executionContextId": document.context_id, "objectGroup": "iris"}
    for batch in (nodes[at : at + _BATCH] for at in range(0, len(nodes), _BATCH)):
        replies = [await tab.begin("DOM.resolveNode", {"backendNodeId": n, **where}, document.channel) for n in batch]
        root = await _root(tab, document)
        for node, reply in zip(batch, replies, strict=True):
            document.handed.update((node, fact) for fact in facts[node])
            with contextlib.suppress(ProtocolError):  # It left the page meanwhile.
                if object_id := (await reply())["object"].get("objectId"):
                    arguments.append({"objectId": object_id})
                    told.append(facts[node])
    if told:
        call = {"objectId": root, "functionDeclaration": _HAND, "arguments": [{"value": told}, *arguments]}
        await document.channel.post("Runtime.callFunctionOn", call)
        await document.channel.post("Runtime.releaseObjectGroup", {"objectGroup": "iris"})
    return bool(told)


async def ask_for_listeners(tab: Tab, document: Document) -> Reply | None:
    if document.page_object_id is None:
        if document.frame_id not in tab.page_contexts:
            return None  # A frame that may run no scripts.
        # Asked about an isolated world's object, Chromium 156 crashes at a later garbage collection.
        request = {"expression": "document", "uniqueContextId": tab.page_contexts[document.frame_id]}
        document.page_object_id = (await tab.send("Runtime.evaluate", request, document.channel))["result"]["objectId"]
    params = {"objectId": document.page_object_id, "depth": -1, "pierce": True}
    return await tab.begin("DOMDebugger.getEventListeners", params, document.channel)


async def _in_child_frames(tab: Tab, document: Document) -> set[int]:
    """The nodes with listeners that the debugger lists with a document, though they are in its frames.

    A node keeps the classes of the frame that it was first handed to, so its own would not know it for an element.
    """
    trees, nodes = [(await tab.send("Page.getFrameTree", {}, document.channel))["frameTree"]], set[int]()
    for tree in trees:
        trees += tree.get("childFrames", ())
        context = tab.page_contexts.get(tree["frame"]["id"])
        if context and tree["frame"].get("parentId") == document.frame_id:
            with contextlib.suppress(ProtocolError):  # It has just navigated.
                request = {"expression": "document", "uniqueContextId": context, "objectGroup": "iris"}
                inner = (await tab.send("Runtime.evaluate", request, document.channel))["result"]["objectId"]
                params = {"objectId": inner, "depth": -1, "pierce": True}
                listed = await tab.send("DOMDebugger.getEventListeners", params, document.channel)
                nodes.update(each["backendNodeId"] for each in listed["listeners"] if "backendNodeId" in each)
    return nodes


async def hand_listeners(tab: Tab, document: Document, reply: Reply, kinds: tuple[str, ...]) -> bool:
    """True if the world learnt of one for the pointer."""
    listeners = (await reply())["listeners"]
    found = {
        (listener["backendNodeId"], fact)
        for listener in listeners
        if "backendNodeId" in listener and (fact := _FACTS.get(listener["type"], "")) in kinds
    }
    if found - document.handed and len(tab.page_contexts) > 1:
        framed = await _in_child_frames(tab, document)
        document.handed.update(pair for pair in found if pair[0] in framed)
    if len(found - document.handed) > _WEED_FROM:
        options = {"serialization": "deep", "additionalParameters": {"maxNodeDepth": 0}}
        limit = len(found) * 8  # Describing a node is that much cheaper than resolving it.
        expression = f"irisWorld.nativeControls().slice(0, {limit})"
        native = await tab.evaluate(document, expression, serializationOptions=options, objectGroup="iris")
        known = {node["value"]["backendNodeId"] for node in native["deepSerializedValue"]["value"]}
        document.handed.update(pair for pair in found if pair[0] in known)
    learnt = any(fact == "pointer" for _, fact in found - document.handed)
    await _hand(tab, document, found)
    document.listeners_settled = not learnt if "pointer" in kinds else document.listeners_settled
    return learnt


async def begin_search(tab: Tab, document: Document) -> Reply:
    """Have the debugger count the nodes of the document's session."""
    document.search = search = await tab.begin("DOM.performSearch", {"query": ""}, document.channel)
    document.searches += 1
    if document.searches % _SEARCHES_KEPT == 0:  # Results keep their nodes alive until this, or the next navigation.
        await document.channel.post("DOM.disable", {})
        await document.channel.post("DOM.enable", {})
    return search


async def find_closed_roots(tab: Tab, documents: list[Document], census: int) -> bool:
    """For documents that share a session and have counted their own nodes. True if a new root was found."""
    first = documents[0]
    search, first.search = first.search or await begin_search(tab, first), None
    surplus = (await search())["resultCount"] - census
    if surplus in (0, first.surplus):
        return False
    found = False
    for document in documents:
        root = {"objectId": await _root(tab, document)}
        html = await tab.send("DOM.getOuterHTML", {**root, "includeShadowDOM": True}, document.channel)
        if 'shadowrootmode="closed"' in html["outerHTML"]:
            with contextlib.suppress(ProtocolError):  # Too deep a tree cannot be sent.
                tree = await tab.send("DOM.describeNode", {**root, "depth": -1, "pierce": True}, document.channel)
                found |= await _hand(tab, document, {(node, "root") for node in _closed_roots(tree["node"])})
    first.surplus = 0 if found else surplus
    return found


def _closed_roots(top: Json) -> Iterator[int]:
    nodes = [top]
    while nodes:
        node = nodes.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        nodes += node.get("children", ())
        nodes += (root for root in node.get("shadowRoots", ()) if root["shadowRootType"] != "user-agent")


async def find_frames(tab: Tab, document: Document) -> bool:
    """Tell the world which frame each `iframe` holds. True if it learnt of one."""
    found = set()
    known = {fact for _, fact in document.handed}
    await tab.join_frames()
    for frame_id in tab.frame_ids - {tab.frame_id, document.frame_id}:
        if f"frame:{frame_id}" not in known:
            with contextlib.suppress(ProtocolError, DocumentGone):  # Its owner is in another process.
                owner = await tab.send("DOM.getFrameOwner", {"frameId": frame_id}, document.channel)
                found.add((owner["backendNodeId"], f"frame:{frame_id}"))
    return await _hand(tab, document, found)
