"""From a capture to a lesson. Pure: nothing here touches a page, or changes the capture."""
