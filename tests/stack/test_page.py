"""The web page and the spec's viewer in headless Chromium.

Set ENETD_SCREENSHOTS to a folder to keep a picture of how each test ends.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

WINE = Path(__file__).parents[1] / "data" / "wine.csv"
MARKUP = ['<img src=x onerror="alert(1)">', "</text><script>alert(2)</script>", "it's, $(a) `b`"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, request):
    """A page that must throw nothing, open no dialog and keep to its security policy."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    yield page
    if folder := os.environ.get("ENETD_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png", full_page=True)
    page.close()
    assert not faults


def table(names=("size", "age", "rooms"), rows=80):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(names))).round(4), columns=list(names))
    frame["price"] = (frame.iloc[:, :3] @ [3, -2, 1] + random.normal(size=rows)).round(4)
    return frame


def upload(page, url, path):
    page.goto(url)
    page.locator("#file").set_input_files(path)


def fit(page, target="price"):
    page.get_by_label("Target").select_option(label=target)
    page.get_by_role("button", name="Fit", exact=True).click()


def finished(page):
    """Waits for both plots to be drawn, and returns the weights that are shown."""
    expect(page.locator("#results")).to_be_visible()
    expect(page.locator("figure img")).to_have_count(2)
    for image in page.locator("figure img").all():
        expect(image).to_have_js_property("naturalWidth", 900)
    rows = page.locator("#weights tr").evaluate_all(
        "rows => rows.map(row => [row.cells[0].textContent, +row.cells[1].textContent])"
    )
    return dict(rows)


def nonzero(reply):
    pairs = zip(reply["fit"]["feature_names"], reply["fit"]["weights"], strict=True)
    return pytest.approx({name: weight for name, weight in pairs if weight}, rel=1e-5)


def direct(url, frame, **options):
    body = {"table": frame.to_dict("list"), "target": "price", **options}
    return nonzero(requests.post(f"{url}/cv", json=body).json())


def run_curl(page, folder, **variables):
    command = page.locator("#curl").text_content()
    output = subprocess.check_output(command, shell=True, cwd=folder, env=os.environ | variables)
    return json.loads(output)


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_the_wine_example_works_by_keyboard_alone(page, url):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    tab_to(page, "#file")
    tab_to(page, "#example")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Target")).to_be_focused()
    tab_to(page, "#fit")
    page.keyboard.press("Enter")

    reply = requests.post(
        f"{url}/cv?target=alcohol&exclude=cultivar",
        data=WINE.read_bytes(),
        headers={"Content-Type": "text/csv"},
    ).json()
    assert finished(page) == nonzero(reply)
    expect(page.locator("#verdict")).to_contain_text("Optimal")
    assert page.locator("#progress").evaluate("bar => bar.position") > 0
    tab_to(page, "#download")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert json.loads(download.value.path().read_text()) == reply["fit"]["model"]
    assert all(address.removeprefix("blob:").startswith(url) for address in requested)


def test_markup_in_names_stays_text_and_curl_gives_the_same_model(page, url, tmp_path):
    frame = table([*MARKUP, "__proto__"]).rename(columns={"price": "<b>price</b>"})
    path = tmp_path / 'a "b"; c,d\'s <i>.csv'
    frame.to_csv(path, index=False)
    upload(page, url, path)
    page.locator("#columns summary").click()
    page.locator("[name=__proto__]").select_option("exclude")
    fit(page, "<b>price</b>")

    weights = finished(page)
    assert set(weights) == set(MARKUP)
    expect(page.locator("#outcome")).to_have_text("A model of <b>price</b>")
    expect(page.locator("body :is(b, i, script, img[onerror])")).to_have_count(0)
    assert weights == nonzero(run_curl(page, tmp_path))


@pytest.mark.parametrize(
    "name, save",
    [
        ("german.csv", lambda frame, path: frame.to_csv(path, sep=";", decimal=",")),
        ("excel.txt", lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16")),
        ("table.parquet", pd.DataFrame.to_parquet),
        ("table.feather", pd.DataFrame.to_feather),
    ],
    ids=["semicolons", "utf-16", "parquet", "feather"],
)
def test_every_format_gives_the_same_model(page, url, tmp_path, name, save):
    save(table(), tmp_path / name)
    upload(page, url, tmp_path / name)
    fit(page)
    assert finished(page) == direct(url, table())


def test_a_dropped_file_is_read(page, url):
    page.goto(url)
    transfer = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        table().to_csv(index=False),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
    options = page.locator("#target option")
    expect(options).to_have_text(["choose a column", "size", "age", "rooms", "price"])


def test_another_charset_can_be_named(page, url, tmp_path):
    frame = table(["größe", "age", "rooms"])
    frame.to_csv(tmp_path / "latin.csv", index=False, encoding="cp1252")
    upload(page, url, tmp_path / "latin.csv")
    expect(page.get_by_role("alert")).to_contain_text("charset")
    page.get_by_label("Charset").fill("windows-1252")
    page.keyboard.press("Enter")
    fit(page)
    assert finished(page) == direct(url, frame)
    assert finished(page) == nonzero(run_curl(page, tmp_path))


def test_the_form_sets_the_options(page, url, tmp_path):
    frame = table().assign(zone=[1, 2, 3, 4] * 20, count=[1, 2] * 40)
    frame["price"] = np.where(frame["price"] + frame["zone"] % 2 * 4 > 2, "high", "low")
    frame.to_csv(tmp_path / "classes.csv", index=False)
    upload(page, url, tmp_path / "classes.csv")
    page.get_by_label("Family").select_option("binomial")
    page.get_by_label("Penalty").select_option(label="the best of four mixes")
    page.locator("#select").select_option("1se")
    page.locator("#columns summary").click()
    page.locator("[name=zone]").select_option("categorical")
    page.locator("[name=count]").select_option("sample_weights")
    fit(page)
    options = {"family": "binomial", "l1_ratios": [0.1, 0.5, 0.9, 1], "select": "1se"}
    columns = {"categorical": ["zone"], "sample_weights": "count"}
    assert finished(page) == direct(url, frame, **options, **columns)
    expect(page.locator("#summary")).to_contain_text("Positive classlow")


def test_an_error_is_told_in_words_with_its_remedies(page, url, tmp_path):
    frame = table()
    frame.loc[7, "age"] = np.nan
    frame.to_csv(tmp_path / "gaps.csv", index=False)
    upload(page, url, tmp_path / "gaps.csv")
    fit(page)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("missing.*age|age.*missing"))
    page.get_by_role("button", name="Drop those rows").click()
    assert finished(page) == direct(url, frame.dropna())
    expect(page.locator("#warnings")).to_contain_text(re.compile("drop", re.I))
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_column_of_ids_can_be_left_out_from_its_error(page, url, tmp_path):
    frame = table().assign(code=[f"house {row}" for row in range(80)])
    frame.to_csv(tmp_path / "ids.csv", index=False)
    upload(page, url, tmp_path / "ids.csv")
    fit(page)
    page.get_by_role("button", name="Leave out code").click()
    assert finished(page) == direct(url, table())


def test_an_empty_file_is_an_error(page, url, tmp_path):
    (tmp_path / "empty.csv").touch()
    upload(page, url, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("empty|no (rows|header)"))
    expect(page.get_by_label("Target")).to_be_disabled()


def test_a_wide_table_stays_usable(page, url, tmp_path):
    table([f"gene {index}" for index in range(3000)], rows=30).to_csv(tmp_path / "wide.csv")
    upload(page, url, tmp_path / "wide.csv")
    page.locator("#columns summary").click()
    expect(page.locator("#roles select")).to_have_count(200)
    page.get_by_label("Find a column").fill("2999")
    page.locator("#roles select").select_option("exclude")
    fit(page)
    assert finished(page)
    expect(page.locator("#summary")).to_contain_text("of 2999")


def test_the_api_key_is_asked_for_and_never_shown(page, serve):
    page.goto(serve("--api-key", "open-sesame"))
    page.locator("#example").click()
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    page.keyboard.type("open-sesame\n")
    fit(page, "alcohol")
    assert finished(page) == nonzero(run_curl(page, WINE.parent, ENETD_API_KEY="open-sesame"))
    assert "open-sesame" not in page.content()


def test_a_fit_can_be_cancelled_and_a_lost_server_is_reported(page, url):
    upload(page, url, WINE)
    expect(page.get_by_label("Target")).to_be_enabled()
    page.route("**/cv", lambda route: None)
    fit(page, "alcohol")
    expect(page.get_by_role("progressbar")).to_be_visible()
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("Cancelled.")

    page.route("**/cv", lambda route: route.abort())
    fit(page, "alcohol")
    expect(page.get_by_role("alert")).to_contain_text("connection to the server failed")


def test_the_page_fits_a_phone(page, url):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    upload(page, url, WINE)
    fit(page, "alcohol")
    finished(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_every_example_in_the_viewer_works_in_every_form(page, url):
    spec = requests.get(f"{url}/openapi.json").json()
    assert {"/fit", "/path", "/cv", "/predict", "/batch", "/moments"} <= set(spec["paths"])
    page.goto(f"{url}/docs")

    def choices(section, label):
        select = section.get_by_role("combobox", name=label)
        for index in range(select.locator("option").count()):
            yield select.select_option(index=index)
        if not select.count():
            yield

    for path in spec["paths"]:
        section = page.locator(f"section[id='{path}']")
        expect(section).to_be_visible()
        for _ in choices(section, "Example"):
            for _ in choices(section, "Accept"):
                section.locator("output").evaluate("output => output.replaceChildren()")
                section.get_by_role("button", name="Send").click()
                expect(section.locator("output p")).to_have_text("200 OK")
                expect(section.locator("output")).not_to_contain_text('{"error":')
    links = page.locator("a[href^='#']").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert set(links) <= set(page.locator("[id]").evaluate_all("all => all.map(e => e.id)"))
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\[object |^undefined"))
