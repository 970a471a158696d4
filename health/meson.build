health_dep = declare_dependency(
  link_with: static_library('health', 'grid.c', 'blocks.c', 'look.c', 'mean.c', 'scene.c', 'verdict.c', 'saved.c',
    dependencies: stats_dep),
  dependencies: stats_dep)
