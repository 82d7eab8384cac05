"""Writes docs/reference.md from the commands and the API: `make reference`."""

import dataclasses
import inspect
from functools import cached_property
from pathlib import Path

import click

import tabwright
from tabwright.cli import tabwright as program
from tabwright.settings import OPTIONS

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
GROUPS = dict.fromkeys(option.group for option in OPTIONS.values())


def commands(group, parent=None):
    context = click.Context(group, parent, info_name=group.name)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, context)
        else:
            yield click.Context(command, context, info_name=name)


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def option_table(options, context):
    records = [option.get_help_record(context) for option in options]
    rows = [f"| `{cell(flags)}` | {cell(text)} |" for flags, text in records]
    return ["| Option | |", "|---|---|", *rows, ""] if rows else []


def command_section(context):
    command = context.command
    options = [param for param in command.params if isinstance(param, click.Option)]
    settings = [option.name for option in options if option.name in OPTIONS]
    whole = [g for g in GROUPS if all(n in settings for n, o in OPTIONS.items() if o.group == g)]
    own = [o for o in options if o.name not in OPTIONS or OPTIONS[o.name].group not in whole]
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    links = ", ".join(f"[{group}](#{group}-options)" for group in whole)
    text = inspect.cleandoc(command.help).replace("\b\n", "")
    also = [f"Also the {links} options.", ""] if whole else []
    return [f"### `{usage}`", "", text, "", *option_table(own, context), *also]


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def is_member(member):
    return inspect.isroutine(member) or isinstance(member, property | cached_property)


def api_section(name):
    item = getattr(tabwright, name)
    called = inspect.isfunction(item) or name == "Session"
    lines = [f"### `{signature(name, item) if called else name}`", "", inspect.getdoc(item), ""]
    members = [
        (signature(key, member) if callable(member) else key, inspect.getdoc(member) or "")
        for key in (vars(item) if inspect.isclass(item) else ())
        if not key.startswith("_") and is_member(member := getattr(item, key))
    ]
    if dataclasses.is_dataclass(item):
        fields = ", ".join(f"`{field.name}`" for field in dataclasses.fields(item))
        lines += [f"Its fields are {fields}.", ""]
    rows = [f"| `{cell(key)}` | {cell(text)} |" for key, text in members]
    return lines + (["| Member | |", "|---|---|", *rows, ""] if rows else [])


def page():
    contexts = list(commands(program))
    lines = ["# Reference", "", "Written by `make reference`.", "", "## Commands", ""]
    for context in contexts:
        lines += command_section(context)
    lines += ["## Shared options", "", "In Python they are keywords: `max_repairs=1`.", ""]
    ask = contexts[0]
    for group in GROUPS:
        shared = [
            p for p in ask.command.params if p.name in OPTIONS and OPTIONS[p.name].group == group
        ]
        lines += [f"### {group.capitalize()} options", "", *option_table(shared, ask)]
    lines += ["## Python", ""]
    for name in sorted(
        tabwright.__all__, key=lambda name: ("Error" in name, not name.islower(), name)
    ):
        lines += api_section(name)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
