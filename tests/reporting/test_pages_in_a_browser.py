"""The pages as Chromium shows them."""

import json

import pytest

import nightproof

AWKWARD = ["<script>alert(1)</script>", "$x$", "{{ 7 * 7 }} &amp; (睡眠)", '"><img src=x>', "long" * 40]
COLLISIONS = """() => [...document.querySelectorAll('.np-chart')].flatMap(chart => {
    const walker = document.createTreeWalker(chart, NodeFilter.SHOW_TEXT), boxes = [], found = [];
    while (walker.nextNode()) {
        const text = walker.currentNode, range = document.createRange();
        range.selectNode(text);
        const clipped = text.parentElement.closest('.np-y span');
        if (text.data.trim()) for (const box of (clipped ?? range).getClientRects()) boxes.push([text, box]);
    }
    for (const [i, [a, one]] of boxes.entries()) for (const [b, other] of boxes.slice(0, i))
        if (a !== b && Math.min(one.right, other.right) - Math.max(one.left, other.left) > 0.5
            && Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 2) found.push([a.data, b.data]);
    return found;
})"""


@pytest.fixture(scope="module")
def pages(evaluated, mixed, laboratory, outcomes):
    runs = evaluated.study.runs("test")
    repositories = {f"t{task}": f"{AWKWARD[task % 5]}{task % 30}" for task in range(120)}
    return {
        "study": evaluated.path,
        "mixed study": mixed.path,
        "laboratory study": laboratory.path,
        "binary": nightproof.compare(*outcomes("ab").values(), margin=0.02, require="better").to_html(),
        "grouped": nightproof.compare(
            *outcomes("ab", graded=True).values(), allow_graded=True, groups=repositories
        ).to_html(),
        "runs": nightproof.compare(runs["inactivity"], runs["trees"]).to_html(),
        "awkward names": nightproof.rank(outcomes(AWKWARD)).to_html(),
        "100 conditions": nightproof.rank(outcomes([f"model {number}" for number in range(100)])).to_html(),
    }


@pytest.mark.parametrize(
    "name", ["study", "mixed study", "laboratory study", "binary", "grouped", "runs", "awkward names", "100 conditions"]
)
def test_no_page_scrolls_sideways_or_has_labels_that_overlap(pages, visit, name):
    page = visit(pages[name])
    for width, media in ((1100, "screen"), (390, "screen"), (700, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(COLLISIONS) == []


def test_labels_keep_their_size_on_a_phone(evaluated, visit):
    sizes = "all => all.map(label => label.getBoundingClientRect().height)"
    assert min(visit(evaluated.path, 390).eval_on_selector_all(".np-ticks span, .np-y span", sizes)) >= 12


def test_the_numbers_are_those_of_metrics_json(evaluated, visit):
    page = visit(evaluated.path)
    for name, run in evaluated.study.runs("test").items():
        stored = json.loads((run.path / "metrics.json").read_text())
        for metric in ("macro_f1", "accuracy", "kappa", "sensitivity", "specificity", "event_ap"):
            found = stored["events"]["ap"] if metric == "event_ap" else stored["frames"][metric]
            shown = page.inner_text(f"[data-run={name}] [data-metric={metric}]").split()
            assert shown == "{value:z.3f} {low:z.3f} to {high:z.3f}".format(**found).split()
        counts = page.locator(".matrices figure", has_text=name).locator("td small").all_inner_texts()
        assert counts == [f"{n:,}" for row in stored["frames"]["confusion"] for n in row]
        bias = stored["agreement"]["onset"]["bias"]["value"]
        assert f"Bias {bias:z.1f} min" in page.locator(".run", has_text=name).locator("figure").first.inner_text()


def test_an_estimate_is_drawn_where_its_axis_says(visit):
    a, b = ({f"t{task}": int(task < passes) for task in range(100)} for passes in (40, 60))
    page = visit(nightproof.compare(a, b).to_html())
    dot, tick = (
        page.locator(selector).first.bounding_box() for selector in ("path.np-dot", ".np-ticks span:text-is('20')")
    )
    assert dot["x"] + dot["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1)


def test_names_are_shown_as_typed(pages, visit):
    ranking, study = visit(pages["awkward names"]), visit(pages["laboratory study"])
    labels = ranking.locator(".np-rows").first.locator(".np-label span").all_inner_texts()
    assert {label.partition(". ")[2] for label in labels} == set(AWKWARD)
    assert "<script>$x$ 睡眠" in study.inner_text("main")
    assert ranking.locator("script, img").count() == study.locator("script, img").count() == 0


def test_the_page_is_dark_on_a_dark_screen_and_light_on_paper(pages, visit):
    page, colours = visit(pages["binary"]), []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(18, 22, 29)", "rgb(255, 255, 255)"]


def test_every_link_leads_to_a_section(mixed, visit):
    page = visit(mixed.path)
    links = page.eval_on_selector_all("a", "all => all.map(link => link.hash)")
    assert [page.locator(link).count() for link in links] == [1] * 6


def test_a_notebook_shows_the_main_plot(evaluated, outcomes, visit):
    results = [evaluated, evaluated.rankings["test"], nightproof.compare(*outcomes("ab").values())]
    page = visit('<!doctype html><meta charset="utf-8">' + "".join(result._repr_html_() for result in results))
    assert page.locator(".np-chart").count() == 3
    assert page.evaluate(COLLISIONS) == []
