"""Every recorded job. Importing a module registers its jobs."""
from ..job import JOBS
from . import changes, demo, failures, formats, healthy, load, pairs, samples, scaling, servers, skew, stragglers, waste

__all__ = ["JOBS", "changes", "demo", "failures", "formats", "healthy", "load", "pairs", "samples", "scaling",
           "servers", "skew", "stragglers", "waste"]
