"""The application, as every door sees it. These classes catch up, refresh the cache and retry after damage.

Imports are most of a hook's time, so a method imports its feature when it is called.
"""

from cmem.project.home import Cmem
from cmem.project.one import Project
from cmem.project.runs import OpenRun

__all__ = ["Cmem", "OpenRun", "Project"]
