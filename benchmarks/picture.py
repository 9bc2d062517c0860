"""Write the README's picture: parts of the demo's report, side by side, as Chromium shows them."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import nightproof

WIDTH, HEIGHT, GAP, SCALE = 820, 925, 12, 1.25


def main(output: Path) -> None:
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        sys.exit("error: no Chromium is on PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = nightproof.demo(Path(folder) / "demo")
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=SCALE)
        page.goto(report.path.as_uri())
        left = _shot(
            page, ".top, .notice, h1, .support, .support + .aside, main > .np-chart:nth-of-type(-n+2), #differences"
        )
        page.emulate_media(color_scheme="dark")
        right = _shot(page, ".matrices + .columns, #actograms + p + .series")
    picture = Image.new("RGB", (left.width + GAP + right.width, left.height), "#98a2b3")
    picture.paste(left, (0, 0))
    picture.paste(right, (left.width + GAP, 0))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(output, optimize=True)
    print(f"Wrote {output} ({output.stat().st_size / 1000:.0f} KB).")


def _shot(page: Page, selector: str) -> Image.Image:
    """The top of the page, when only these parts of it are shown."""
    show = """(parts, selector) => parts.forEach(part => part.style.display = part.matches(selector) ? '' : 'none')"""
    page.eval_on_selector_all(".top, main > *, footer", show, selector)
    return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
