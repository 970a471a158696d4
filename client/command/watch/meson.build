command_sources += files('watch.c')
