"""Students and a teacher who use one browser in turn, on a class server behind a proxy."""

import re
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from tests.browser.test_own_data import FORGETFUL
from tests.support.app_driver import LAPTOP, serve
from tests.support.joining import join
from tests.support.menus import navigate

PUBLIC = "https://www.school.example"  # only ever shown
ROWS = "u,v,label\n" + "".join(f"{i % 7},{i % 11},{'ab'[i % 2]}\n" for i in range(60))

# The server's refusal of a token arrives just after a form is sent. `wakes` says, for each request
# for a new token, whether the form had been answered by then.
LATE_REFUSAL = """
const [send, get] = [WebSocket.prototype.send, window.fetch];
const sent = Promise.withResolvers();
let holds = 0;
window.wakes = [];
WebSocket.prototype.send = function (message) {
  const text = new TextDecoder("latin1").decode(message);
  if (text.includes("FormSubmitter")) sent.resolve();
  if (text.includes('"at":')) holds ||= 1;
  if (text.includes('"wake":')) wakes.push(Boolean(document.querySelector(".st-key-own")));
  send.call(this, message);
};
window.fetch = async (url, options) => {
  if (!String(url).endsWith("/page/view") || holds !== 1) return get(url, options);
  holds = 2;
  await sent.promise;
  return new Response("", { headers: { "X-Mlviz-Problem": "unknown visitor" } });
};
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    expect.set_options(timeout=60_000)  # a new server may still be compiling
    folder = tmp_path_factory.mktemp("class")
    path, held = folder / "class.sqlite", folder / "held"
    command = [sys.executable, "-c", FORGETFUL, "class", "serve", "--database", str(path)]
    with (
        closing(Store(path, read_assignment())) as store,
        serve(None, {"HELD": str(held)}, [*command, "--url", PUBLIC]) as address,
    ):
        link = f"class?key={store.teacher_key}"
        yield SimpleNamespace(store=store, address=address, link=link, held=held)


@pytest.fixture
def first(visit, room):
    """The first tab of a browser with no cookie."""
    return visit("exercises?exercise=distance", room.address, wait=False, size=LAPTOP).page


def new_tab(page, room, path, *, asleep=False):
    """A tab that is `asleep` hears nothing from the others, so only the server can stop it."""
    tab = page.context.new_page()
    tab.set_default_timeout(60_000)
    if asleep:
        tab.add_init_script("window.BroadcastChannel = class { postMessage() {} };")
    tab.goto(f"{room.address}/{path}")
    return tab


def button(page, name):
    return page.get_by_role("button", name=name).first


def upload(page):
    file = {"name": "private.csv", "mimeType": "text/csv", "buffer": ROWS.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.locator(".st-key-summary")).to_contain_text("60 rows")


def expect_no_upload(page):
    expect(page.get_by_text("What happens next")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("private.csv")


def test_an_old_tab_neither_acts_for_the_one_who_left_nor_brings_them_back(first, room):
    join(first, "Ana")
    (cookie,) = [c for c in first.context.cookies() if c["name"].startswith("mlviz-")]
    old = new_tab(first, room, "exercises?exercise=distance", asleep=True)
    old.get_by_label("d² =").fill("sum((L @ (x - z))**2)")
    button(first, "Leave").click()
    join(first, "Ben")
    button(old, "Check").click()
    expect(old.get_by_label("Your name")).to_be_visible()
    # As if its request for the cookie had been on its way all this time.
    headers = {"X-Mlviz-Token": cookie["value"]}
    assert old.request.post(f"{room.address}/sign-in", headers=headers).json() is False
    first.reload()
    expect(first.locator(".st-key-own")).to_contain_text("Ben")
    assert not any(work.progress["distance"].answers for work in room.store.everyone())


def test_leave_frees_the_upload(first, room):
    join(first, "Cleo")
    first.get_by_role("link", name="Your data").click()
    upload(first)
    navigate(first, "Exercises")
    assert room.held.exists()
    button(first, "Leave").click()
    join(first, "Dev")
    first.get_by_role("link", name="Your data").click()
    expect_no_upload(first)
    deadline = time.monotonic() + 120
    while room.held.exists():
        assert time.monotonic() < deadline
        first.wait_for_timeout(50)


def test_asking_for_a_new_token_never_loses_a_press(first, room):
    first.add_init_script(LATE_REFUSAL)
    first.reload()
    join(first, "Hal")
    first.wait_for_function("wakes.length")
    assert all(first.evaluate("wakes"))


def test_leave_empties_the_other_tabs(first, room):
    join(first, "Gus")
    upload(other := new_tab(first, room, "upload"))
    button(first, "Leave").click()
    expect_no_upload(other)


def test_the_teachers_key_is_in_no_history_entry_and_signing_out_locks_every_tab(first, room):
    teacher = new_tab(first, room, room.link)
    expect(teacher.locator(".st-key-join-address")).to_be_visible()
    assert teacher.locator(".st-key-join-address").inner_text().strip() == f"{PUBLIC}/exercises"
    expect(teacher).to_have_url(re.compile("view=join"))
    history = teacher.context.new_cdp_session(teacher).send("Page.getNavigationHistory")
    assert [entry["url"] for entry in history["entries"]][1:] == [f"{room.address}/class?view=join"]
    old = new_tab(first, room, "class", asleep=True)
    old.get_by_role("button", name="Progress").click()
    expect(old.locator(".mv-report")).to_be_visible()
    button(teacher, "Sign out").click()
    expect(old.get_by_text("It opens by the secret link")).to_be_visible()
    teacher.reload()
    expect(teacher.get_by_text("It opens by the secret link")).to_be_visible()


def test_a_student_who_joins_after_the_teacher_is_neither_teacher_nor_host(first, room):
    expect(first.get_by_label("Your name")).to_be_visible()  # it never learns of the teacher
    teacher = new_tab(first, room, room.link)
    expect(button(teacher, "Sign out")).to_be_visible()
    teacher.goto(f"{room.address}/high-p?data=rcv1-2")
    expect(button(teacher, "Download about")).to_be_visible()
    join(first, "Eli")
    expect(teacher.get_by_text("Ask whoever runs this server")).to_be_visible()
    expect(button(teacher, "Download about")).to_have_count(0)
    teacher.get_by_role("link", name="Teach", exact=True).click()
    expect(teacher.get_by_text("It opens by the secret link")).to_be_visible()


def test_locking_in_no_impostor_costs_no_try(first, room):
    join(first, "Fay")
    first.get_by_role("link", name="Find the impostors").click()
    expect(first.get_by_role("heading", name="Find the impostors")).to_be_visible()
    button(first, "Lock in").click()
    expect(first.get_by_text("“The impostors” needs an answer.")).to_be_visible()
    expect(button(first, "Lock in")).to_be_enabled()
