"""What each kind of step does. The runtime's dispatcher is the only caller."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from iris.actions import dragging, files, form_controls, keyboard, navigation, observing, pointer
from iris.actions.context import Act
from iris.lessons.browser_schema import BrowserActionType as Action

ACTIONS: dict[Action, Callable[[Act], Awaitable[None]]] = {
    Action.CLICK: form_controls.click_or_choose,
    Action.DOUBLE_CLICK: pointer.click,
    Action.RIGHT_CLICK: pointer.click,
    Action.HOVER: pointer.hover,
    Action.SCROLL: pointer.scroll,
    Action.DRAG: dragging.drag,
    Action.TYPE: form_controls.type_or_choose,
    Action.FORM_INPUT: form_controls.form_input,
    Action.KEY: keyboard.key,
    Action.NAVIGATE: navigation.navigate,
    Action.BACK: navigation.through_history,
    Action.FORWARD: navigation.through_history,
    Action.RELOAD: navigation.reload,
    Action.TAB: navigation.tab,
    Action.RESIZE: navigation.resize,
    Action.UPLOAD: files.upload,
    Action.DOWNLOAD: files.download,
    Action.SCREENSHOT: files.screenshot,
    Action.WAIT: observing.wait,
    Action.EXTRACT: observing.extract,
    Action.ASSERT: observing.check,
}
