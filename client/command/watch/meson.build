command_sources += files('watch.c', 'bridge.c', 'broker.c', 'topics.c', 'url.c')
command_deps += dependency('libmosquitto', version: '>= 2.0', include_type: 'system')
