command_sources += files('top.c', 'charts.c', 'detail.c', 'list.c', 'sample.c', 'streams.c')
command_deps += dependency('ncursesw', include_type: 'system')
