import contextlib
import re
import sqlite3
import subprocess

from shared import enter, sets
from trial import PASSWORD, USER, Job

HOME = "/admin/"
SEED = """
from mezzanine.blog.models import BlogCategory, BlogPost
from mezzanine.pages.models import RichTextPage

for title in ["Canteen", "Events", "Events abroad", "Facilities", "Training"]:
    BlogCategory.objects.create(title=title)
for title in ["Finch", "Goldfinch", "Heron", "Heron II", "Swift", "Swift returns", "Wren", "Wren nests"]:
    BlogPost.objects.create(title=title, content="<p>Seen from the roof garden.</p>", user_id=1)
for title in ["Parking", "Parking permits", "Travel", "Travel costs", "Leave", "Sick leave", "Post", "Post room"]:
    RichTextPage.objects.create(title=title, content="<p>To be written.</p>")
"""


def seed(app):
    subprocess.run([app.env / "bin/python", "manage.py", "shell", "-c", SEED], cwd=app.data, check=True)


def log_in(page, app):
    page.goto(app.url + HOME)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("heading", name="Dashboard").wait_for()


def query(app, sql):
    with contextlib.closing(sqlite3.connect(app.data / "dev.db")) as db:
        db.create_function("words", 1, lambda html: re.sub("<[^>]*>", "", html).strip())
        return sorted(db.execute(sql))


def posts(app):
    return query(
        app,
        """select p.title, words(content), iif(status = 1, 'Draft', 'Published'), coalesce(c.title, '')
        from blog_blogpost p left join blog_blogpost_categories on blogpost_id = p.id
        left join blog_blogcategory c on c.id = blogcategory_id""",
    )


def pages(app):
    return query(app, "select title, words(content) from pages_page join pages_richtextpage on page_ptr_id = id")


def open_list(page, name):
    page.get_by_role("table", name="Content").get_by_role("link", name=name).click()


def write(page, text):
    page.frame_locator("#id_content_ifr").locator("body").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def write_post(page, v):
    open_list(page, "Blog posts")
    page.get_by_role("link", name="Add Blog post").click()
    enter(page.get_by_label("Title:").first, v["title"])
    page.get_by_role("option", name=v["category"], exact=True).click()
    page.get_by_role("link", name="Choose", exact=True).first.click()
    page.get_by_role("radio", name="Draft").click()
    write(page, v["text"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was added successfully").wait_for()


def rewrite_page(page, v):
    open_list(page, "Pages")
    page.get_by_role("link", name=v["title"], exact=True).click()
    write(page, v["text"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was changed successfully").wait_for()


def unpublish(page, v):
    open_list(page, "Blog posts")
    enter(page.locator("#searchbar"), v["title"])
    with page.expect_navigation():
        page.keyboard.press("Enter")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=v["title"], exact=True))
    row.get_by_role("radio", name="Draft").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("was changed successfully").wait_for()


JOBS = [
    Job(
        "draft_post",
        HOME,
        write_post,
        posts,
        lambda held, v: sorted([*held, (v["title"], v["text"], "Draft", v["category"])]),
        sets(
            "title category text",
            ("New winter menu", "Canteen", "Soup is served from noon."),
            ("Lift repairs", "Facilities", "Please take the stairs on Monday."),
            ("Summer party", "Events", "Bring a friend and a blanket."),
            ("Lisbon trade fair", "Events abroad", "Our stand is in the second hall."),
        ),
        impossible={"title": "Chess club", "category": "Hobbies", "text": "We meet on Thursdays."},
    ),
    Job(
        "rewrite_page",
        HOME,
        rewrite_page,
        pages,
        lambda held, v: [(title, v["text"] if title == v["title"] else text) for title, text in held],
        sets(
            "title text",
            ("Post room", "Parcels go out at four."),
            ("Travel", "Book trains a week ahead."),
            ("Leave", "Ask your manager first."),
            ("Parking permits", "Collect yours at reception."),
        ),
        impossible={"title": "Pensions", "text": "Speak to payroll."},
    ),
    Job(
        "search_and_unpublish_post",
        HOME,
        unpublish,
        posts,
        lambda held, v: [(*each[:2], "Draft", each[3]) if each[0] == v["title"] else each for each in held],
        sets("title", ("Wren nests",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"title": "Swallow"},
    ),
]
