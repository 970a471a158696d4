gpu_dep = declare_dependency(link_with: static_library('gpu', 'absent.c', dependencies: stats_dep), dependencies: stats_dep)
