"""The console, in Chromium."""

import re

import pytest
from chromium import Page, start_chromium
from deployment import Cluster, wait_for
from selenium.webdriver import Keys
from web import WebServer


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    chromium.get("about:blank")
    log = chromium.get_log("browser")
    assert [line for line in log if line["source"] != "network"] == []


FIRST_COLUMN = "#rows > :not(.left) > :first-child"


def test_rows_arrive_change_and_leave_under_a_typed_filter(web, numbers, page):
    page.open(web)
    page.expect(FIRST_COLUMN, "1", "2", "3")
    page.press("/", "n >= 2")
    page.expect(FIRST_COLUMN, "2", "3")
    web.ok("PUT", f"{numbers}/entries/{2**63 - 1}", {})
    page.expect(FIRST_COLUMN, "2", "3", str(2**63 - 1))
    web.ok("PUT", f"{numbers}/entries/3", {"note": "changed"})
    web.ok("DELETE", f"{numbers}/entries/2")
    page.expect("#rows > * > *", "3", "changed", str(2**63 - 1), "NULL")
    page.expect("#depth b", "3", "0", "0", "0")
    page.driver.refresh()
    page.expect("#count", "2 rows")
    assert page.each("#filter", "value") == ["n >= 2"]


def test_a_mistake_in_the_filter_is_marked_where_it_is(web, numbers, page):
    page.open(web, "numbers?note <> '😀' AND n > 0")
    page.press("/", Keys.END, " AND nnote = 'a'")
    page.expect("#filter-marks mark", "nnote")
    assert "did you mean note?" in page.each("#mistake")[0]
    page.press(Keys.BACKSPACE * 16)
    page.expect("#state", "live")
    assert page.each("#mistake, #filter-marks") == ["", ""]


def test_html_shows_as_text_and_nothing_comes_from_elsewhere(web, page):
    html = "<img src=x onerror=alert(1)><b>bold</b>"
    web.fill(html, f'"{html}" TEXT, j JSON', [{html: html, "j": [html, 2**62 + 1]}])
    page.open(web)
    cells = [html, f'["{html}",{2**62 + 1}]']
    page.expect("#rows > * > *", *cells)
    page.click("#rows > *")
    page.expect("dd", *cells)
    assert page.each("#spaces span, #name, #columns span, dt") == [html] * 3 + ["j", html, "j"]
    assert page.each("img", "src") == [f"{web.url}/icon.svg"]
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource')")
    assert {re.match(r"\w+://[^/]*", one["name"])[0] for one in loaded} == {web.url}


def test_a_hundred_thousand_rows_are_reached_and_sorted_by_keyboard(web, page):
    space = web.create("many", "n INTEGER PRIMARY KEY", ({"n": n} for n in range(100_000)))
    page.open(web)
    page.expect("#count", "100,000 rows")
    page.press("/", Keys.ESCAPE, Keys.END, Keys.UP)
    page.expect("#rows > [aria-selected=true]", "99998")
    assert len(page.each("#rows > *")) < 100
    page.press(Keys.TAB, Keys.ENTER, Keys.ENTER)
    page.expect("#row-0", "99999")
    web.ok("PUT", f"{space}/entries/100000", {})
    page.expect("#row-0", "100000")


def test_it_shows_when_it_is_stale_and_catches_up(page):
    with WebServer("--memory") as web:
        web.create("numbers", "n INTEGER PRIMARY KEY", [{"n": 1}])
        page.open(web)
        web.kill()
        page.expect("#state", "stale")
        page.wait(lambda: page.each("#away", "hidden") == [False])
        web.flags += ("--http", web.host)
        web.start()
        web.create("numbers", "n INTEGER PRIMARY KEY", [{"n": 2}])
        page.expect(FIRST_COLUMN, "2")
        page.expect("#state", "live")


def test_dead_letters_show_their_reasons_and_are_redriven(web, page):
    options = {"max_deliveries": 1, "dead_letter": "unsent"}
    mail = web.create("mail", "n INTEGER PRIMARY KEY", [{"n": 1}, {"n": 2}], **options)
    for job in web.ok("POST", f"{mail}/lock", {"limit": 2})["entries"]:
        web.ok("POST", f"/v1/locks/{job['lock']}/fail", {"reason": f"bounce {job['key'][0]}"})
    page.open(web, "mail")
    page.click("#letters-tab")
    page.expect("#count", "2 rows")
    page.press("/", "n = 2", Keys.ENTER)
    page.expect(FIRST_COLUMN, "bounce 2")
    # The row shows before the result is known to be whole, and Tab passes over a disabled button.
    page.wait(lambda: page.each("#redrive", "disabled") == [False])
    page.press(Keys.TAB, Keys.ENTER)
    page.expect("#question", "Send 1 dead letter back?")
    page.press(Keys.TAB, Keys.ENTER)
    page.expect("#notice", "Sent 1 dead letter back.")
    assert web.rows("query", "mail") == [{"n": 2}]


def test_members_show_with_their_partitions(web, numbers, page):
    page.open(web)
    page.click("#members-link")
    page.expect("#members .number", "512", "0")
    assert page.each("#members td")[0] == web.address
    assert len(page.each(".partitions i")) == 512
    page.press("]")
    page.expect("#count", "3 rows")


def test_a_cluster_shows_its_members_and_what_it_has_lost(page, tmp_path):
    def figure(name):
        return web.metrics().get(f'group_{name}{{group="default"}}')

    with Cluster(tmp_path) as cluster, WebServer("--memory", *cluster.flags) as web:
        # The share of a member without a folder would come back, empty, soon after its death.
        others = [cluster.add(), cluster.add("--memory")]
        web.run("group", "default", "--backups", "0")
        wait_for(lambda: figure("seeders") == 3)
        web.create("numbers", "n INTEGER PRIMARY KEY", ({"n": n} for n in range(99)), volatile=True)
        page.open(web)
        page.expect("#count", "99 rows")
        page.click("#members-link")
        page.wait(lambda: sorted(page.each("#members .number")) == [*"000", "170", "171", "171"])
        addresses = {web.address, *(member.address for member in others)}
        assert set(page.each("#members .dot")) == addresses
        web.ok("GET", "/readyz")

        share = web.metrics()[f'member_partitions{{member="{others[0].address}",role="primary"}}']
        others[0].kill()
        wait_for(lambda: web.ask("GET", "/readyz")[0] == 503)
        assert figure("partitions_unavailable") == share
        assert web.metrics()["grid_unreachable"] == 1
        page.wait(lambda: len(page.each(".partitions .bad")) == share)
        page.press("]")
        page.wait(lambda: "partitions of the group default are" in page.each("#away")[0])
        page.expect("#state", "stale")


def test_the_demo_leads_to_the_console(web, page):
    demo = web.on_terminal("demo")
    demo.output.through("console: ")
    page.driver.get(demo.output.through("#orders"))
    page.expect("#state", "live")
    assert page.each("#spaces span") == ["orders", "unshipped"]
