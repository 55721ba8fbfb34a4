"""Every recorded job. Importing a module registers its jobs."""
from ..job import JOBS
from . import changes, formats, healthy, load, samples, servers, skew, stragglers, waste

__all__ = ["JOBS", "changes", "formats", "healthy", "load", "samples", "servers", "skew", "stragglers", "waste"]
