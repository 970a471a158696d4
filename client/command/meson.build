latency_source = files('bench/latency.c')

command_sources = latency_source + files(
  'main.c', 'command.c', 'display.c', 'output.c', 'progress.c',
  'options/option.c', 'options/options.c', 'options/settings.c',
  'options/checks.c', 'options/condition.c', 'options/figure.c',
  'options/filters.c', 'options/regions.c', 'options/json_argument.c',
  'frames/raw.c', 'frames/source.c', 'frames/reader.c', 'frames/container.c', 'frames/array.c',
  'frames/chunks.c',
  'references/record.c', 'references/fetch.c', 'references/forget.c',
  'references/plane.c', 'references/recording.c', 'references/uploads.c',
  'send/send.c', 'send/input.c', 'send/feed.c', 'send/sniff.c', 'send/csv.c', 'send/columns.c', 'send/cell.c',
  'streams/tune.c', 'streams/learn.c',
  'snapshot/snapshot.c', 'snapshot/shot.c', 'snapshot/levels.c', 'snapshot/overlay.c', 'snapshot/caption.c',
  'snapshot/canvas.c', 'snapshot/font.c',
  'bench/bench.c', 'bench/load.c', 'bench/workload.c', 'bench/checker.c',
  'bench/process.c', 'bench/report.c')
command_deps = [framestat_dep, protocol_dep, health_dep, threads_dep, dependency('libpng', include_type: 'system'),
  cc.find_library('resolv')] # base64

subdir('status')
subdir('top')
subdir('watch')
