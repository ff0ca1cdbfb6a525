"""Programs written against a release keep working.

After adding a name or an optional argument, run this file to rewrite public_api.txt.
Any other change to that list breaks somebody's program.
"""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

import stabilitylab

PINNED = Path(__file__).with_name("public_api.txt")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
    return str(inspect.Signature(bare))


def members(cls):
    names = {
        name
        for base in cls.__mro__
        if base.__module__.startswith("stabilitylab")
        for name in vars(base)
        if name == "__call__" or not name.startswith("_")
    }
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    return sorted(name for name in names if name == "__call__" or name[0] != "_")


def describe(name, thing):
    if inspect.ismodule(thing):
        for member in sorted(thing.__all__):
            yield from describe(f"{name}.{member}", getattr(thing, member))
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        yield name + signature(thing)
        parts = {member: getattr(thing, member, None) for member in members(thing)}
        for member, part in parts.items():
            call = signature(part) if inspect.isfunction(part) else ""
            yield f"{name}.{member}{call}"
    else:
        yield name + (signature(thing) if inspect.isfunction(thing) else "")


def test_names_and_signatures_are_as_pinned():
    assert list(describe("sl", stabilitylab)) == PINNED.read_text().splitlines()


def test_only_drawing_and_real_data_load_the_heavy_libraries():
    program = (
        "import sys, stabilitylab as sl\n"
        "sl.SGLD, sl.audit, sl.exact.law, sl.from_sklearn, sl.datasets\n"
        "print(*{'matplotlib', 'ipywidgets', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""


def test_the_displayed_steps_exist_whatever_was_imported_before():
    program = (
        "import stabilitylab as sl\n"
        "sl.gibbs.gibbs_log_law, sl.sgd.sgd_step, sl.sgld.langevin_step\n"
        "sl.couplings.reflect, sl.heat.dynamics.cool\n"
        "sl.losses.backpropagation.backward"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in describe("sl", stabilitylab)))
