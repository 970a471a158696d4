subdir('names')

stats_dep = declare_dependency(
  link_with: static_library('stats',
    'error.c', 'format.c', 'frame.c', 'settings.c', 'reference.c', 'plan.c', 'view.c', 'chain.c', 'window.c',
    'statistics.c', 'figure.c', 'derive.c', 'locate.c', 'history.c', 'motion.c',
    'format_names.c', format_name_sources,
    include_directories: root_include),
  include_directories: root_include,
  dependencies: math_dep)
