"""The console of a secured server, in Chromium."""

import base64
import hashlib
import subprocess

from chromium import Page, start_chromium
from secured import grants
from selenium.webdriver import Keys
from tuplegrid import User

FIRST_COLUMN = "#rows > :not(.left) > :first-child"


def flag_to_trust(folder):
    words = ["openssl", "pkey", "-in", folder.key_file, "-pubout", "-outform", "DER"]
    key = subprocess.run(words, capture_output=True, check=True).stdout
    digest = base64.b64encode(hashlib.sha256(key).digest()).decode()
    return f"--ignore-certificate-errors-spki-list={digest}"


def log_in(page, credentials):
    page.expect("#login[open] h2", "Log in")
    page.driver.execute_script("document.getElementById('login-form').reset()")
    page.click("#user")
    page.press(credentials[0], Keys.TAB, credentials[1], Keys.ENTER)


def test_the_console_shows_a_user_its_own_spaces_between_login_and_logout(root):
    root.create("hidden", "n INTEGER")
    secret = root.as_user("ann").credentials.secret
    with start_chromium(flag_to_trust(root.security)) as driver:
        page = Page(driver)
        driver.get(root.url)
        log_in(page, ("ann", "wrong"))
        page.wait(lambda: page.each("#login-failure") != [""])
        log_in(page, ("ann", secret))
        page.expect("#spaces span", "jobs")
        root.ok("PUT", "/v1/spaces/jobs/entries/2", {})
        page.expect(FIRST_COLUMN, "1", "2")
        kept = "return [document.cookie, localStorage.length, sessionStorage.length, location.href]"
        assert driver.execute_script(kept) == ["", 0, 0, root.url + "/#jobs"]

        root.security.set_grants(User("ann", grants(read="*")))
        page.expect("#spaces span", "hidden", "jobs")
        page.click("#spaces a:last-child")
        root.ok("DELETE", "/v1/spaces/jobs/entries/1")
        page.expect(FIRST_COLUMN, "2")

        page.expect("#log-out", "Log out ann")
        page.click("#log-out")
        page.expect("#login[open] h2", "Log in")
        assert page.each("#spaces span") == []
