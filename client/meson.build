libframestat = shared_library('framestat',
  'lib/client.c', 'lib/commands.c', 'lib/fields.c', 'lib/frames.c', 'lib/headers.c', 'lib/inbox.c',
  'lib/outbox.c', 'lib/ring.c', 'lib/transfer.c',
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
latency_source = files('command/bench/latency.c')

executable('framestat',
  'command/main.c', 'command/command.c', 'command/display.c', 'command/output.c', 'command/progress.c',
  'command/status/status.c', 'command/status/summary.c', 'command/status/metrics.c', 'command/watch/watch.c',
  'command/options/option.c', 'command/options/options.c', 'command/options/settings.c',
  'command/options/filters.c', 'command/options/regions.c', 'command/options/json_argument.c',
  'command/frames/raw.c', 'command/frames/source.c', 'command/frames/reader.c', 'command/frames/container.c',
  'command/frames/array.c',
  'command/references/record.c', 'command/references/fetch.c', 'command/references/forget.c',
  'command/references/recording.c', 'command/references/uploads.c',
  'command/send/send.c', 'command/send/input.c', 'command/send/sniff.c',
  'command/send/csv.c', 'command/send/columns.c', 'command/send/cell.c',
  'command/top/top.c', 'command/top/streams.c', 'command/top/charts.c',
  'command/bench/bench.c', 'command/bench/load.c', 'command/bench/workload.c', latency_source,
  'command/bench/process.c', 'command/bench/report.c',
  dependencies: [framestat_dep, protocol_dep, threads_dep, dependency('ncursesw', include_type: 'system'),
    cc.find_library('resolv')], # base64
  install: true)

foreach program : ['framestat', 'framestatd']
  install_data('completion.bash', rename: program,
    install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach
