"""Prespecified validation reports for prediction models.

spec = reporter.load_spec("spec.yaml")
reporter.lock(spec)
reporter.render(reporter.analyse(spec), "report")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reporter.errors import InputError
from reporter.version import VERSION as __version__

if TYPE_CHECKING:
    from reporter.spec.loader import load_spec
    from reporter.spec.model import Spec
    from reporter.workflow.analysing import analyse, preview
    from reporter.workflow.audit.verifying import verify
    from reporter.workflow.output.delivering import email, pack
    from reporter.workflow.output.publishing import render
    from reporter.workflow.output.summarising import summary
    from reporter.workflow.plan.locking import amend, lock
    from reporter.workflow.results import Results

# Imported on first use, so that `reporter --help` does not wait for NumPy.
_HOMES = {
    "Results": "workflow.results",
    "Spec": "spec.model",
    "amend": "workflow.plan.locking",
    "analyse": "workflow.analysing",
    "email": "workflow.output.delivering",
    "load_spec": "spec.loader",
    "lock": "workflow.plan.locking",
    "pack": "workflow.output.delivering",
    "preview": "workflow.analysing",
    "render": "workflow.output.publishing",
    "summary": "workflow.output.summarising",
    "verify": "workflow.audit.verifying",
}
__all__ = [
    "InputError",
    "Results",
    "Spec",
    "__version__",
    "amend",
    "analyse",
    "email",
    "load_spec",
    "lock",
    "pack",
    "preview",
    "render",
    "summary",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reporter' has no attribute '{name}'")
    return getattr(import_module(f"reporter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
