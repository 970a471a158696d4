# Only these libraries are compiled for an instruction set, and they run only once it has been detected.
vector_libraries = []
if host_machine.cpu_family() == 'x86_64'
  for_both_sets = files('x86/filters.c', 'x86/correct.c', 'x86/sieve.c', 'x86/whole.c', 'x86/wide.c',
    'x86/real.c', 'x86/extremes.c', 'x86/bins.c')
  vector_libraries += static_library('cpu_avx2',
    for_both_sets, 'x86/gather.c', 'x86/gather_packed.c', 'x86/gather_colours.c',
    c_args: ['-mavx2', '-mfma'],
    dependencies: stats_dep)
  vector_libraries += static_library('cpu_avx512',
    for_both_sets,
    c_args: ['-mavx512bw', '-mavx512dq', '-mavx512vl'],
    dependencies: stats_dep)
endif

subdir('analysis')

cpu_dep = declare_dependency(
  link_with: static_library('cpu',
    'engine.c', 'measure.c', 'workspace.c', 'step.c', 'scan.c', 'band.c', 'tally.c', 'select.c', 'scalar.c',
    'cost.c', 'scalar_filters.c', 'resident.c', 'window_rows.c', 'border.c',
    analysis_sources,
    link_with: vector_libraries + analysis_libraries,
    dependencies: stats_dep),
  dependencies: stats_dep)
