"""What the page Your data says of a file, and how it is corrected there."""

from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_own_data import download, press, upload
from tests.support.menus import choose, unfold

CASES = Path(__file__).parents[1] / "reading" / "cases"


def opened(visit, name, data=None):
    visitor = visit("upload", wait=False)
    upload(visitor, name, data or (CASES / name).read_bytes())
    return visitor


def test_every_page_names_the_label_and_the_export_keeps_groups_apart(visit, tmp_path):
    visitor = opened(visit, 'a "b".csv', (CASES / "repeated-subjects.csv").read_bytes())
    page = visitor.page
    expect(page.locator(".st-key-account")).to_contain_text("the column 'label'")
    expect(page.locator(".st-key-account")).to_contain_text("By 'patient_id', the rows form")
    press(visitor, "Does metric learning help?")
    expect(page.locator(".mv-predicting")).to_contain_text("predicting the column 'label'")
    expect(page.locator(".mv-tables")).to_contain_text("over 10 splits", timeout=120_000)
    visitor.button("Open LMNN, tuned").click()
    expect(page.get_by_role("alert")).to_contain_text("This is split 1 of 10")
    expect(visitor.idle().panel("error")).to_contain_text("majority")
    expect(page.locator(".mv-predicting")).to_contain_text("predicting the column 'label'")
    press(visitor, "Export")
    rows = pd.read_csv(download(visitor, "Transformed data", tmp_path))
    assert rows.role.nunique() == 3 and rows.groupby("patient_id").role.nunique().max() == 1
    assert 'a "b".csv' in download(visitor, "Python script", tmp_path).read_text()


def test_a_question_is_answered_and_choices_outlast_another_layout(visit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"q": np.cumsum(rng.integers(1, 900, size=60)), "a": rng.normal(size=60)})
    frame = frame.assign(pet=rng.choice(["cat", "dog"], 60), town=["north", "south"] * 30)
    visitor = opened(visit, "pets.csv", frame.to_csv(index=False).encode())
    page, account = visitor.page, visitor.page.locator(".st-key-account")
    expect(page.locator(".st-key-question")).to_contain_text("'q' may be a measurement")
    visitor.button("It is an ID or a date").click()
    expect(account).to_contain_text("the column 'town'")
    choose(page, "Label column", "pet")
    expect(account).to_contain_text("the column 'pet'")
    unfold(page, "How it is read", page.get_by_role("combobox", name="Header"))
    choose(page, "Header", "The first row holds data")
    expect(page.get_by_role("alert")).to_contain_text("has 'a' in column 'column 2'")
    choose(page, "Header", "The first row holds names")
    expect(account).to_contain_text("the column 'pet'")
    expect(account).to_contain_text("made from 'a', 'town'.")


def test_labels_or_only_similar_pairs_in_a_second_file(visit):
    visitor = opened(visit, "vectors.tsv")
    page = visitor.page

    def second(title, name, data):
        panel = page.get_by_test_id("stExpander").filter(has_text=title)
        panel.get_by_text(title, exact=True).click()
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        panel.locator("input[type=file]").set_input_files(file)

    second("Labels in a second file", "metadata.tsv", (CASES / "metadata.tsv").read_bytes())
    expect(page.locator(".st-key-account")).to_contain_text("classes 'p', 'q'")
    visitor.button("Remove the labels").click()
    expect(page.get_by_role("alert")).to_contain_text("no label column")
    second(
        "Pairs or triplets", "same.csv", "".join(f"{i},{i + 1},same\n" for i in range(14)).encode()
    )
    press(visitor, "Does metric learning help?")
    expect(page.locator(".mv-tables")).to_contain_text("Validation nDCG@10")
    page.get_by_role("link", name="Your data").click()
    press(visitor, "Watch it learn")
    assert "method=itml" in visitor.rest().page.url


def test_one_press_holds_out_the_subjects_that_ids_start_with(visit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"name": [f"S{row // 4}_{row % 4}" for row in range(80)]})
    frame = frame.assign(a=rng.normal(size=80), label=np.repeat(["ill", "well"], 40))
    visitor = opened(visit, "voices.csv", frame.to_csv(index=False).encode())
    account = visitor.page.locator(".st-key-account")
    expect(account).to_contain_text("errors are too low")
    visitor.button("Hold out whole subjects").click()
    expect(account).to_contain_text("the rows form 20 groups")
    expect(account).not_to_contain_text("errors are too low")
