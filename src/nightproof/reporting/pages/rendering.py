"""The templates, and what they may call. Whatever they write is escaped."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nightproof.errors import counted, printable
from nightproof.reporting import comparisons as comparison_words
from nightproof.reporting import gates, words
from nightproof.reporting import rankings as ranking_words
from nightproof.reporting import suites as suite_words
from nightproof.reporting.blocks import Block, TextTable, as_html
from nightproof.reporting.charts import comparisons, model, rankings, suites, svg

VERSION = version("nightproof")


def render(template: str, **values: object) -> str:
    """Fill a template."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nightproof.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        version=VERSION,
        counted=counted,
        words=words,
        comparison_words=comparison_words,
        gates=gates,
        ranking_words=ranking_words,
        comparison_charts=comparisons,
        ranking_charts=rankings,
        suite_words=suite_words,
        suite_charts=suites,
        model=model,
        svg=svg,
    )
    environment.filters.update(
        tables=_tables, closing=_closing, commas="{:,}".format, percent=lambda share: f"{100 * share:.4g}%"
    )
    return environment


def _closing(blocks: Iterable[Block]) -> Markup:
    """The last paragraph of a result's words."""
    return Markup(as_html(list(blocks)[-1:]))


def _tables(blocks: Iterable[Block]) -> Markup:
    """The tables among a result's words."""
    return Markup("".join(as_html([block]) for block in blocks if isinstance(block, TextTable)))
