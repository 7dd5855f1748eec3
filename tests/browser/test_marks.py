"""From joining with a student ID to the gradebook that Canvas imports, in a real Chromium."""

from contextlib import closing

from playwright.sync_api import expect

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from tests.classroom.gradebooks import importers
from tests.classroom.gradebooks.course import LINES, SAMPLES, TOML, answers, zipped
from tests.support.app_driver import MLVIZ, Visitor, serve
from tests.support.menus import choose

expect.set_options(timeout=60_000)
DOWNLOAD = {
    "ghistudent_103_1_a.json": answers(3, "Student Ghi", "00019"),
    "loose.json": answers(4, "Student Twin", points=2.5),
    "defstudent_102_2_essay.pdf": b"%PDF",
}


def join_and_correct(student):
    page = student.page
    page.get_by_label("Your name").fill("Student Abc")
    student.button("Join the class").click()
    expect(page.get_by_text("Your student ID is needed.")).to_be_visible()
    page.get_by_label("Your student ID").fill("00018")
    student.button("Join the class").click()
    page.get_by_label("d² =", exact=True).fill(LINES["distance"])
    student.button("Check").click()
    expect(own := page.locator(".st-key-own")).to_contain_text("1.5 of 4 points")
    page.get_by_text("Correct your name or student ID").click()
    page.get_by_label("Your student ID").fill("00017")
    student.button("Save").click()
    expect(own).to_contain_text("Your student ID: 00017")


def test_a_class_s_marks_reach_canvas(browser, tmp_path):
    (path := tmp_path / "hw.toml").write_text(TOML)
    (download := tmp_path / "submissions.zip").write_bytes(zipped(DOWNLOAD))
    with closing(Store(database := tmp_path / "c.sqlite", read_assignment(path))) as store:
        key = store.teacher_key
    student, teacher = Visitor(browser), Visitor(browser)
    with serve(command=[*MLVIZ, "class", "serve", str(path), "--database", str(database)]) as at:
        student.page.goto(f"{at}/exercises")
        join_and_correct(student)
        student.context.close()

        (page := teacher.page).goto(f"{at}/class?key={key}")
        teacher.button("Marks").click()
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(".st-key-part-marks input[type=file]").set_input_files(download)
        teacher.button("Mark them, and add them to the class").click()
        expect(page.get_by_text("Added the work of 2 students.")).to_be_visible()
        expect(page.get_by_text("essay.pdf is no answer file.")).to_be_visible()
        expect(page.get_by_text("Mark: 1.5 of 1.5")).to_be_visible()

        choose(page, "Student", "2. Student Ghi (no. 1) 00019")
        # For a moment the page holds the forms of both students.
        expect(page.locator('[aria-label="Their student ID"][value="00019"]')).to_have_count(1)
        expect(field := page.get_by_label("Their student ID")).to_have_count(1)
        page.get_by_text("Correct their name or student ID").click()
        field.fill("s19@example.edu")
        teacher.button("Save").click()
        menu = page.get_by_role("combobox", name="Student")
        expect(menu).to_have_value("2. Student Ghi (no. 1) s19@example.edu")

        teacher.button("Canvas or Moodle").click()
        view = page.locator(".st-key-part-gradebook")
        view.locator("input[type=file]").set_input_files(SAMPLES / "canvas.csv")
        expect(view).to_contain_text("Marked 1 of 5 students in 'Homework 2 (902)', out of 20")
        expect(view).to_contain_text("has '3.00'. The work earns 20.")
        expect(view).to_contain_text("essay.pdf.")  # beside the student who handed it in
        view.get_by_test_id("stMultiSelect").get_by_role("combobox").click()
        page.get_by_role("option", name="00020").click()
        page.keyboard.press("Escape")
        expect(view).to_contain_text("1 by your choice")
        with page.expect_download() as saved:
            view.get_by_role("button", name="Gradebook with marks").click()
        marks = importers.canvas(saved.value.path().read_bytes())[0][902]
        assert marks == {101: 7.5, 102: None, 103: 3, 104: 12.5, 105: "EX", 199: None}
        teacher.context.close()
    assert student.errors == teacher.errors == []
