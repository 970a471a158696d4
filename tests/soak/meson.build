executable('crowd', 'crowd.c', latency_source, dependencies: [stats_dep, threads_dep])
