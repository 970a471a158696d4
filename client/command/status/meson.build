command_sources += files('status.c', 'summary.c', 'metrics.c')
