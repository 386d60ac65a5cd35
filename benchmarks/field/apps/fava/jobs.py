from trial import Job

JOURNAL = "/books/journal/"


def log_in(page, app):
    pass


def entries(app):
    """Every dated entry of the ledger file, each on one line."""
    found = []
    for line in (app.data / "books.beancount").read_text().splitlines():
        if line[:1].isdigit():
            found.append(line)
        elif line.startswith(" "):
            found[-1] += line
    return sorted(" ".join(entry.split()) for entry in found)


def open_form(page):
    page.locator("a[href='#add-transaction']:visible").click()
    return page.locator("dialog[open]")


def enter_date(page, form, date):
    form.locator("input[type=date]").click(position={"x": 16, "y": 16})
    page.keyboard.type(date[5:7] + date[8:] + date[:4])


def pick_account(page, field, account):
    field.click()
    page.get_by_role("option", name=account, exact=True).click()


def save(page, form):
    form.get_by_role("button", name="Save").click()
    form.wait_for(state="hidden")


def add_transaction(page, v):
    form = open_form(page)
    page.keyboard.type(v["payee"])
    enter_date(page, form, v["date"])
    form.get_by_placeholder("Narration").click()
    page.keyboard.type(v["narration"])
    pick_account(page, form.get_by_placeholder("Account").nth(0), v["account"])
    form.get_by_placeholder("Amount").nth(0).click()
    page.keyboard.type(v["amount"])
    pick_account(page, form.get_by_placeholder("Account").nth(1), v["source"])
    save(page, form)


def tag_entry(page, v):
    page.get_by_placeholder("Filter by tag").click()
    page.keyboard.type(v["payee"])
    page.keyboard.press("Enter")
    page.locator("li.transaction").nth(1).wait_for(state="detached")
    page.locator("li.transaction").filter(has_text=v["payee"]).locator(".datecell a").click()
    form = page.locator("dialog[open]")
    form.locator(".cm-line").first.click()
    page.keyboard.press("End")
    page.keyboard.type(" " + v["tag"])
    save(page, form)


def assert_balance(page, v):
    form = open_form(page)
    form.get_by_role("button", name="Balance").click()
    enter_date(page, form, v["date"])
    pick_account(page, form.get_by_placeholder("Account"), v["account"])
    form.get_by_placeholder("Number").click()
    page.keyboard.type(v["number"])
    form.get_by_placeholder("Currency").click()
    page.get_by_role("option", name="EUR", exact=True).click()
    save(page, form)


def sets(keys, *rows):
    return [dict(zip(keys.split(), row, strict=False)) for row in rows]


JOBS = [
    Job(
        "add_transaction",
        JOURNAL,
        add_transaction,
        entries,
        lambda held, v: sorted([*held, '{date} * "{payee}" "{narration}" {account} {amount} {source}'.format(**v)]),
        sets(
            "date payee narration account amount source",
            ("2024-04-02", "Wu Deli", "Team lunch", "Expenses:Food", "48.20 EUR", "Assets:Cash"),
            ("2024-05-13", "Fox Rail", "Train to Lyon", "Expenses:Travel", "112.00 EUR", "Liabilities:Card"),
            ("2024-06-21", "Ng Grocers", "Fruit box", "Expenses:Food", "19.90 EUR", "Assets:Bank"),
            ("2024-07-09", "Orr Academy", "First aid course", "Expenses:Training", "240.00 EUR", "Assets:Cash"),
        ),
        impossible={
            "date": "2024-08-05",
            "payee": "Pym Books",
            "narration": "Manuals",
            "account": "Expenses:Office",
            "amount": "twelve euros",
            "source": "Assets:Cash",
        },
    ),
    Job(
        "filter_and_tag",
        JOURNAL,
        tag_entry,
        entries,
        lambda held, v: sorted(
            e.replace('" Expenses', f'" {v["tag"]} Expenses') if f'"{v["payee"]}"' in e else e for e in held
        ),
        sets(
            "payee tag",
            ("Okada Hotels", "#offsite"),
            ("Silva Bakery", "#reimbursed"),
            ("Ito Catering", "#audited"),
            ("Roy Stationers", "#disputed"),
        ),
        impossible={"payee": "Zoe Florists", "tag": "#gift"},
    ),
    Job(
        "assert_balance",
        JOURNAL,
        assert_balance,
        entries,
        lambda held, v: sorted([*held, "{date} balance {account} {number} EUR".format(**v)]),
        sets(
            "date account number",
            ("2024-09-01", "Assets:Cash", "120.40"),
            ("2024-10-15", "Liabilities:Card", "310.75"),
            ("2024-11-30", "Assets:Bank", "5210.05"),
            ("2024-12-24", "Assets:Bank-Savings", "9000.10"),
        ),
        impossible={"date": "2024-12-28", "account": "Assets:Cash", "number": "plenty"},
    ),
]
