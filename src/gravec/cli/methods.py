"""``gravec methods``."""

import inspect
from dataclasses import asdict
from typing import Annotated

from typer import Argument

from gravec import registry
from gravec.cli import common
from gravec.errors import MissingExtraError


def methods(
    name: Annotated[str | None, Argument(help="Describe this one method in full.")] = None,
    as_json: common.Json = False,
) -> None:
    """List the methods, or describe one and its parameters."""
    if name is None and as_json:
        common.print_json([_record(method) for method in registry.methods()])
    elif name is None:
        rows = [
            (
                m.name,
                m.family,
                m.extra or "",
                m.summary,
                ", ".join([*(f"needs {n}" for n in m.needs), *m.uses]),
            )
            for m in registry.methods()
        ]
        common.print_table(("Method", "Family", "Extra", "What it does", "Uses"), rows)
    else:
        _describe(registry.find(name), as_json)


def _record(method: registry.Method) -> dict[str, object]:
    return {key: value for key, value in asdict(method).items() if key != "test_settings"}


def _describe(method: registry.Method, as_json: bool) -> None:
    from gravec.parameters import allowed_values

    try:
        estimator = method.load()
    except MissingExtraError as error:
        _describe_record(method, str(error), as_json)
        return
    defaults, text = estimator().get_params(), inspect.getdoc(estimator) or ""
    if as_json:
        common.print_json({**_record(method), "defaults": defaults, "presets": estimator.presets})
        return
    print(text.partition("\n\nExamples\n")[0], end="\n\n")
    allowed = allowed_values(estimator)
    rows = [(name, value, allowed[name]) for name, value in defaults.items()]
    common.print_table(("--set", "Default", "Values"), rows)
    for preset, values in estimator.presets.items():
        print(f"\n--preset {preset}: " + ", ".join(f"{k}={v}" for k, v in values.items()))


def _describe_record(method: registry.Method, missing: str, as_json: bool) -> None:
    """The parameters are declared by the class, which cannot be imported without its extra."""
    if as_json:
        common.print_json({**_record(method), "defaults": None, "presets": None, "note": missing})
        return
    print(f"{method.name}: {method.summary}.\n")
    facts = {"Family": [method.family], "Needs": method.needs, "Uses": method.uses}
    for title, words in (facts | {"Promises": method.promises, "dim": [str(method.dim)]}).items():
        if words:
            print(f"{title}: {', '.join(words)}")
    print(f"\n{missing} This command then shows its parameters too.")
