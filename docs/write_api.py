"""Write docs/api.md from the docstrings: python docs/write_api.py."""

import inspect
import re
from pathlib import Path

import nightproof
from nightproof import plots

HEAD = """# API reference

This page is written from the docstrings by `python docs/write_api.py`. [Python](python.md) is the introduction.
"""


def signature(name, function):
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return name + str(inspect.Signature([each for each in parameters if each.name != "self"]))


def entry(name, thing, level="###"):
    text, _, example = (inspect.getdoc(thing) or "").partition("\n\n>>> ")
    summary, _, arguments = text.partition("\n\nArgs:\n")
    parts = [f"{level} `{name}`", *([] if inspect.isclass(thing) else [f"`{signature(name, thing)}`"]), summary]
    if rows := re.findall(r"^    (\w+): (.*(?:\n        .*)*)", arguments, re.MULTILINE):
        lines = (f"| `{keyword}` | {' '.join(meaning.split())} |" for keyword, meaning in rows)
        parts.append("\n".join(["| Argument | Meaning |", "|---|---|", *lines]))
    if example:
        parts.append(f"```pycon\n>>> {example}\n```")
    if inspect.isclass(thing):
        if fields := getattr(thing, "__struct_fields__", ()):
            parts.append("Fields: " + ", ".join(f"`{field}`" for field in fields) + ".")
        methods = {key: held for key, held in vars(thing).items() if inspect.isfunction(held) and held.__doc__}
        parts += [entry(f"{name}.{key}", held, "####") for key, held in methods.items() if not key.startswith("_")]
    return "\n\n".join(parts)


def reference():
    public = {name: getattr(nightproof, name) for name in nightproof.__all__}
    sections = {
        "Functions": {name: thing for name, thing in public.items() if inspect.isfunction(thing)},
        "Classes": {name: thing for name, thing in public.items() if inspect.isclass(thing)},
        "Plots": {f"plots.{name}": getattr(plots, name) for name in plots.__all__},
    }
    parts = [
        part for title, things in sections.items() for part in (f"## {title}", *map(entry, things, things.values()))
    ]
    return "\n".join([HEAD, "\n\n".join(parts), ""])


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
