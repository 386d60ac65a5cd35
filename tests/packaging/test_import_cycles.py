import grimp


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("iris", cache_dir=None)
    cycles = [
        (module, *graph.find_shortest_chain(imported, module))
        for module in sorted(graph.modules)
        for imported in graph.find_modules_directly_imported_by(module) & graph.find_downstream_modules(module)
    ]
    assert cycles == []
