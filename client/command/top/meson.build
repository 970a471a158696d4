command_sources += files('top.c', 'streams.c', 'charts.c')
command_deps += dependency('ncursesw', include_type: 'system')
