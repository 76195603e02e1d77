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
    from reporter.spec.loader import load_spec as load_spec
    from reporter.spec.model import Spec as Spec
    from reporter.workflow.analysing import analyse as analyse
    from reporter.workflow.analysing import preview as preview
    from reporter.workflow.audit.verifying import verify as verify
    from reporter.workflow.output.delivering import email as email
    from reporter.workflow.output.delivering import pack as pack
    from reporter.workflow.output.publishing import render as render
    from reporter.workflow.output.summarising import summary as summary
    from reporter.workflow.plan.locking import amend as amend
    from reporter.workflow.plan.locking import lock as lock
    from reporter.workflow.replication.replicating import replicate as replicate
    from reporter.workflow.results import Results as Results
    from reporter.workflow.signing.sign_off import sign as sign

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
    "sign": "workflow.signing.sign_off",
    "replicate": "workflow.replication.replicating",
    "summary": "workflow.output.summarising",
    "verify": "workflow.audit.verifying",
}
__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reporter' has no attribute '{name}'")
    return getattr(import_module(f"reporter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
