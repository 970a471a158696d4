executable('bench_engine', 'bench_engine.c', dependencies: [cpu_dep, protocol_dep])
