gstreamer_dep = dependency('gstreamer-video-1.0', version: '>=1.20', required: get_option('gstreamer'),
  include_type: 'system')
if not gstreamer_dep.found()
  subdir_done()
endif

element_deps = [gstreamer_dep, sender_dep, stats_dep]
element_dep = declare_dependency(
  link_with: static_library('element', 'element.c', 'feed.c', 'layout.c', 'memory.c', 'messages.c', 'pool.c',
    dependencies: element_deps,
    gnu_symbol_visibility: 'hidden'),
  dependencies: element_deps)

shared_module('gstframestat', 'plugin.c',
  dependencies: element_dep,
  link_args: '-Wl,--exclude-libs,ALL', # the program may have a libframestat of its own
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
