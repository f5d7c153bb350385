"""What several tests do, in a page or beside it."""


def press(scope, name):
    return scope.get_by_role("button", name=name, exact=True).click()


def composer(page):
    return page.get_by_label("Message", exact=True)


def texts(page):
    return page.locator(".timeline .markdown")


async def say(page, text):
    await composer(page).fill(text)
    await composer(page).press("Enter")


async def fill_in(scope, **values):
    """Each keyword is a field's name."""
    for name, value in values.items():
        await scope.locator(f"[name={name}]").fill(value)


def question(text, *labels, **fields):
    return {"text": text, "options": [{"key": key, "label": key} for key in labels], **fields}
