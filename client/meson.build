libframestat = shared_library('framestat',
  'lib/arrays.c', 'lib/buffer.c', 'lib/client.c', 'lib/commands.c', 'lib/fields.c', 'lib/frames.c',
  'lib/headers.c', 'lib/inbox.c', 'lib/outbox.c', 'lib/ring.c', 'lib/transfer.c',
  version: '1.1.0',
  gnu_symbol_visibility: 'hidden',
  # With clang, the sanitizers' symbols come from the program.
  override_options: get_option('b_sanitize') == 'none' ? [] : ['b_lundef=false'],
  install: true)
install_headers('lib/framestat.h')
import('pkgconfig').generate(libframestat, description: 'Client library of framestatd')

# Linked in, so that programs run from any prefix or bundle.
framestat_dep = declare_dependency(
  link_with: static_library('framestat-static', objects: libframestat.extract_all_objects(recursive: false)),
  include_directories: include_directories('lib'))

example_source = files('example/capture.c')

subdir('command')
executable('framestat', command_sources, dependencies: command_deps, install: true)

foreach program : ['framestat', 'framestatd']
  install_data('completion.bash', rename: program,
    install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach
