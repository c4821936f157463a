"""What import-linter's layers leave open: cycles inside a package."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_runs_in_a_circle():
    """Imports inside functions count too. Those that only annotate never run."""
    graph = grimp.build_graph("cmem", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["cmem.agents.claude"] >= {"cmem.agents.claude.launch"}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
