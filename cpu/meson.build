cpu_dep = declare_dependency(
  link_with: static_library('cpu',
    'engine.c', 'workspace.c', 'step.c', 'scan.c', 'band.c', 'tally.c', 'select.c', 'scalar.c',
    dependencies: stats_dep),
  dependencies: stats_dep)
