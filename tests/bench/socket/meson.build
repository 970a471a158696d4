executable('bench_socket', 'bench_socket.c', dependencies: [stats_dep, threads_dep])
