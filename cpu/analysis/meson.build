# The loops are built once for each instruction set, and most are left to the compiler to vectorise.
analysis_sets = {'plain': []}
if host_machine.cpu_family() == 'x86_64'
  analysis_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512'],
  }
endif

analysis_libraries = []
foreach name, flags : analysis_sets
  analysis_libraries += static_library('cpu_analysis_' + name,
    'loops/above.c', 'loops/moments.c', 'loops/label_rows.c', 'loops/record_rows.c',
    c_args: flags + ['-DFS_SET=' + name, '-fno-trapping-math'],
    override_options: ['optimization=3'],
    dependencies: stats_dep)
endforeach

analysis_sources = files('analysis.c', 'cost.c', 'spots.c', 'spot_list.c', 'labels.c', 'beam.c', 'recording.c')
