command_sources += files('status.c', 'metrics.c', 'request.c', 'summary.c', 'table.c', 'trouble.c')
