"""Drives the console in a browser."""

import os
import shutil

from program import PATIENCE
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


def start_chromium(*more_flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "gpu quic background-networking component-update sync"
    flags = ["--headless", "--no-first-run", "--window-size=1280,900", *more_flags]
    flags += [f"--disable-{feature}" for feature in quiet.split()]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def each(self, selector, attribute="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.driver.execute_script(script, selector, attribute)

    def wait(self, condition):
        WebDriverWait(self.driver, PATIENCE, poll_frequency=0.02).until(lambda _: condition())

    def expect(self, selector, *texts):
        self.wait(lambda: self.each(selector) == list(texts))

    def open(self, web, place=""):
        self.driver.get(f"{web.url}/#{place}")
        self.expect("#state", "live")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()
