executable('bench_wake', 'bench_wake.c', dependencies: stats_dep)
