"""Saves a picture of a page of the site, as the README shows it. Needs playwright and Chromium.

python benchmarks/site_screenshot.py site/index.html docs/site.png
"""

import argparse
import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    # Chrome first: Ubuntu 24.04 allows it a sandbox, and a Chromium that is no snap none.
    names = ("google-chrome", "chromium", "chromium-browser")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    # Chromium's sandbox refuses to start as root.
    return playwright.chromium.launch(
        executable_path=find_chromium(), args=QUIET, chromium_sandbox=os.geteuid() != 0
    )


def wait_for_charts(page):
    page.wait_for_function(
        """[...document.querySelectorAll('.plot')].every((plot) => 'drawn' in plot.dataset
            || !plot.checkVisibility() || plot.getBoundingClientRect().top > 5000)"""
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--width", type=int, default=1100)
    parser.add_argument("--dark", action="store_true")
    options = parser.parse_args()
    if not find_chromium():
        parser.error("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(
            viewport={"width": options.width, "height": 800},
            color_scheme="dark" if options.dark else "light",
            device_scale_factor=1.5,
        )
        page.goto(options.page.resolve().as_uri())
        wait_for_charts(page)
        # Down to the end of the first summary, where the page has one.
        bottom = page.evaluate("document.querySelector('.pool')?.getBoundingClientRect().bottom")
        area = {"x": 0, "y": 0, "width": options.width, "height": (bottom or 800) + 14}
        page.screenshot(path=options.picture, full_page=True, clip=area)


if __name__ == "__main__":
    main()
