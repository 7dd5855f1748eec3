import re

from playwright.sync_api import expect

from tests.support.menus import navigate
from tests.support.publisher import svmlight_archive

expect.set_options(timeout=60_000)


def open_page(visit, link):
    visitor = visit(link, wait=False)
    visitor.page.wait_for_selector(".mv-plot .main-svg, [role=alert]")
    return visitor


def open_tab(visitor, title):
    visitor.page.get_by_role("button", name=title).click()


def finding(visitor):
    return visitor.page.locator(".mv-finding").first


def test_large_n_from_the_picture_to_a_stopped_and_resumed_run(visit):
    visitor = open_page(visit, "large-n?data=digits&degree=3&n_subsample=5&n_points=x")
    page = visitor.page
    expect(finding(visitor)).to_contain_text("10 triplets, the subsample uses 5 points")
    expect(page.get_by_role("alert")).to_contain_text("n_points must be")

    open_tab(visitor, "SGD")
    expect(page).to_have_url(re.compile(r"part=sgd&data=digits$"))
    expect(finding(visitor)).to_contain_text("After 500 steps")
    visitor.button("Stop").click()
    expect(page.get_by_text("These results are partial")).to_be_visible()
    with page.expect_download() as download:
        visitor.button("Save as CSV").click()
    assert download.value.path().read_text("utf-8-sig").startswith('"scheme","n_points",')
    table = page.locator(".mv-tables")
    stopped = table.inner_text()

    open_tab(visitor, "Bounds")
    expect(finding(visitor)).to_contain_text("35,998,200,020,000 terms")
    open_tab(visitor, "SGD")
    expect(page.get_by_text("These results are partial")).to_be_visible()
    visitor.button("Go on").click()
    expect(table).not_to_have_text(stopped, use_inner_text=True)
    expect(page.locator(".katex-error")).to_have_count(0)


def test_high_p_steps_stops_early_continues_and_keeps_its_link(visit):
    visitor = visit("high-p?data=topics&scaling=sqrt&max_iter=20&step=7")
    page = visitor.page
    assert visitor.step == 7 and visitor.panel("pattern").locator(".point").count() > 16
    visitor.button("Step back").click()
    expect(page).to_have_url(re.compile("step=6"))
    visitor.slider.press("End")
    visitor.button("Continue").click()
    expect(page).to_have_url(re.compile("max_iter=40.*step=40"))
    star = int(re.search(r"step (\d+)", visitor.rest().panel("error").inner_text())[1])
    visitor.button("Go to the star").click()
    assert visitor.rest().step == star
    visitor.button("Reveal test error").click()
    expect(visitor.panel("error")).to_contain_text(f"Test error at step {star}")

    open_tab(visitor, "Frank-Wolfe")
    expect(finding(visitor)).to_contain_text("closed with away steps")
    page.get_by_role("link", name="Playground", exact=True).click()
    expect(visitor.panel("learned")).to_be_visible()
    navigate(page, "High p")
    expect(finding(visitor)).to_contain_text("closed with away steps")
    page.evaluate("history.go(-4)")
    expect(visitor.panel("pattern")).to_be_visible()
    assert visitor.rest().step == star

    open_tab(visitor, "Against the baselines")
    expect(page.get_by_role("row", name="Cosine")).to_contain_text("hidden")
    page.get_by_label("Reveal test errors", exact=True).click()
    expect(page.get_by_role("row", name="Cosine")).not_to_contain_text("hidden")
    page.get_by_role("link", name="Diag-L2").click()
    expect(page.locator(".mv-sentence")).to_contain_text("weights in use")
    navigate(page, "High p")
    expect(page.get_by_role("row", name="Cosine")).to_be_visible()
    page.get_by_role("link", name="RP+OASIS").click()
    expect(visitor.slider).to_be_visible()
    page.go_back()
    expect(page.get_by_role("row", name="Cosine")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def downloaded(cache):
    return [path.name for path in cache.iterdir() if not path.name.startswith("practice-")]


def test_a_download_can_fail_be_cancelled_and_succeed(visit, mirror, cache):
    visitor, name = open_page(visit, "high-p?data=rcv1-2&max_iter=5"), "rcv1_train.binary.bz2"
    page, download = visitor.page, visitor.button("Download about 14 MB")
    expect(page.get_by_text(f"put {name} in {cache}")).to_be_visible()
    assert mirror.asked == []
    download.click()
    expect(page.get_by_text("answered with 404")).to_be_visible()

    mirror.files[name] = svmlight_archive()
    mirror.go.clear()
    download.click()
    visitor.button("Cancel").click()
    expect(page.get_by_text("The download was cancelled")).to_be_visible()
    mirror.go.set()
    page.wait_for_timeout(500)
    assert downloaded(cache) == []

    download.click()
    expect(visitor.panel("pattern")).to_contain_text("47,236 × 47,236")
    assert downloaded(cache) == [name]


def test_the_contours_follow_a_change_of_scale(visit):
    visitor = open_page(visit, "high-p?part=polytope&size=0.4")
    page, drawn = visitor.page, ".mv-report[data-state=resting] .contourlevel path"
    page.wait_for_selector(drawn, state="attached")
    before = finding(visitor).inner_text()
    page.get_by_role("slider", name="Scale").press("Home")
    expect(finding(visitor)).not_to_have_text(before)
    page.wait_for_selector(drawn, state="attached")
    assert page.locator(".mv-plot").nth(1).locator(".contourlevel path").count() >= 15
