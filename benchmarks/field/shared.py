"""What the jobs of many applications have in common."""


def sets(keys, *rows):
    return [dict(zip(keys.split(), row, strict=True)) for row in rows]


def enter(field, text):
    """With the mouse and the keys, as a person would."""
    field.click()
    field.page.keyboard.press("Control+a")
    field.page.keyboard.type(text)
