"""Uses the web app in Chromium as a person would, and takes a screenshot of each state."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

part, url, screenshots = json.load(sys.stdin)
expect.set_options(timeout=60_000)


def shot(page, name):
    page.screenshot(path=Path(screenshots, f"{name}.png"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def drop(page, name):
    script = """name => { const data = new DataTransfer(); data.items.add(new File(['Dropped'], name));
        dispatchEvent(new DragEvent('drop', {dataTransfer: data})) }"""
    page.evaluate(script, name)


def work(page):
    expect(page.get_by_role("button", name="Nothing has left this machine")).to_be_visible()
    expect(page.get_by_label("Message")).to_be_visible()
    drop(page, "early.txt")
    page.get_by_role("button", name="early.txt").click()
    assert not Path("early.txt").exists()
    press(page, "Change folder")
    press(page, "invoices/")
    press(page, "↑ Up one level")
    shot(page, "folder")
    press(page, "Work in work")
    expect(page.get_by_role("button", name="Analyse bank.csv")).to_be_visible()
    shot(page, "home")
    say(page, "Which invoices are still open, and may we charge interest?")

    card = page.get_by_label("Approval")
    expect(card.locator("mark")).to_have_text("zoe@example.org")
    page.get_by_text("2 steps").click()
    expect(page.get_by_text("Read invoices/BR-2600.pdf")).to_be_visible()
    shot(page, "approval")
    press(page, "Edit")
    page.get_by_label("The text to send").fill("late payment interest")
    page.get_by_label("Message").fill("Half a thought")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    press(page, "Send my version")
    expect(page.locator(".activity")).to_contain_text("Run a command")
    say(page, "Add a chart, please")
    expect(page.locator(".said", has_text="Add a chart")).to_be_visible()
    shot(page, "working")
    Path(".go").touch()

    expect(page.get_by_role("button", name="Undo these changes")).to_be_visible()
    expect(page.locator(".thumbnail table")).to_be_attached()
    expect(page.get_by_role("cell", name="428.04")).to_have_count(1)
    page.wait_for_function("() => document.querySelector('.figure img').naturalWidth > 0")
    page.wait_for_function("() => [...document.querySelectorAll('.thumbnail img')].every(one => one.naturalWidth)")
    expect(page.get_by_text("Checked against the request")).to_be_visible()
    shot(page, "deliverables")
    panel = page.get_by_label("Preview")
    press(page, "invoices/BR-2600.pdf, p. 1")
    expect(panel.get_by_role("img", name="BR-2600")).to_be_visible()
    page.locator(".scroller").evaluate("element => element.scrollTop = 0")
    shot(page, "citation")
    page.get_by_role("button", name="w1").first.click()
    expect(panel).to_contain_text("Interest is due")
    page.locator(".changes .row", has_text="notes.txt").get_by_role("button").click()
    expect(panel.locator("ins")).to_have_text("+ Chase Brightwater.")
    page.emulate_media(color_scheme="dark")
    shot(page, "differences-dark")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download open.csv").click()
    assert Path(download.value.path()).read_text().startswith("Supplier")
    press(page, "2 requests have left this machine")
    page.get_by_text("Search the web: late payment interest").click()
    shot(page, "ledger-dark")
    page.keyboard.press("Escape")
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 390, "height": 800})
    shot(page, "narrow")
    assert page.evaluate("[document.body, document.querySelector('.scroller')].every(one => one.scrollWidth <= 390)")
    page.set_viewport_size({"width": 1280, "height": 860})
    press(page, "Undo these changes")
    expect(page.get_by_text("You took back the changes")).to_be_visible()
    expect(page.get_by_role("button", name="Undo these changes")).to_be_hidden()

    drop(page, "dropped.txt")
    expect(page.get_by_label("Message")).to_have_value("Attached: dropped.txt\n")
    say(page, "Now a reminder")
    expect(page.locator("strong", has_text="reminder")).to_be_visible()
    say(page, "Be polite")
    expect(page.locator(".said", has_text="Be polite")).to_be_visible()
    page.get_by_label("Message").fill("and")
    press(page, "Stop")
    expect(page.get_by_label("Message")).to_have_value("Be polite\nand")
    expect(page.get_by_role("button", name="Go on with it")).to_be_visible()
    press(page, "Branch from here")
    expect(page.get_by_label("Message")).to_have_value("Now a reminder")
    say(page, "Something else")
    expect(page.get_by_text("Done.", exact=True)).to_be_visible()
    expect(page.locator("#history a")).to_have_count(2)
    page.get_by_label("Search conversations").fill("REMINDER")
    expect(page.locator("#history a")).to_have_count(1)


def undo(page):
    page.locator("#history a").click()
    turn = page.get_by_role("button", name="Undo these changes").get_attribute("data-turn")
    script = """turn => Promise.all([...Array(12)].map(async () => (await fetch('/api/undo',
        {method: 'POST', body: JSON.stringify({id: location.hash.slice(4), turn})})).ok))"""
    assert sum(page.evaluate(script, turn)) == 1


def hostile(page):
    say(page, "Make it")
    expect(page.get_by_text("<script>document.title").first).to_be_visible()
    press(page, "b")
    press(page, "picture.svg")
    press(page, "board.html")
    frame = page.frame_locator("#panel iframe")
    expect(frame.get_by_role("heading")).to_have_text("Ran")
    assert "Reached the API" not in frame.locator("body").inner_text()
    page.wait_for_timeout(2500)
    assert "Taken" not in page.title()
    # Any other browser.
    page.add_init_script("Object.defineProperty(navigator, 'userAgentData', {value: undefined})")
    page.reload()
    press(page, "board.html")
    expect(page.get_by_text("Scripts are off")).to_be_visible()
    expect(page.locator("#panel iframe")).to_have_attribute("sandbox", "")


def first_run(page):
    expect(page.get_by_role("heading", name="Welcome to Alcove")).to_be_visible()
    shot(page, "first-run")
    # No model fits a small machine.
    if page.get_by_role("button", name="Download").count():
        page.get_by_role("button", name="Download").click()
        expect(page.locator(".problem")).to_contain_text("--offline")
    page.get_by_role("link", name="Settings").click()
    page.get_by_text("Use a server of your own").click()
    page.get_by_label("Model", exact=True).get_by_label("Address").fill(Path("../outside/server").read_text())
    page.keyboard.press("Enter")
    expect(page.get_by_text("in use")).to_be_visible()
    web = page.get_by_label("Web", exact=True)
    web.get_by_text("Turn it on").click()
    web.get_by_label("Provider").select_option("brave")
    web.get_by_label("Key").fill("typed-key-4711")
    shot(page, "settings")
    page.keyboard.press("Enter")
    expect(web.get_by_role("button", name="Turn off")).to_be_visible()
    page.get_by_role("link", name="New conversation").click()
    expect(page.get_by_label("Message")).to_be_visible()
    drop(page, "first.txt")
    say(page, "Hello")
    expect(page.get_by_text("Done.", exact=True)).to_be_visible()


with sync_playwright() as playwright:
    # No name is looked up, so the browser reaches nothing but the test's own listeners.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page, errors = browser.new_page(viewport={"width": 1280, "height": 860}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(url)
    try:
        globals()[part](page)
    except Exception:
        shot(page, f"failed-{part}")
        raise
    assert "token" not in page.url and (part == "hostile" or not errors), errors
print("{}")
