latency_source = files('bench/latency.c')

command_sources = latency_source + files(
  'main.c', 'command.c', 'display.c', 'output.c', 'progress.c',
  'options/option.c', 'options/options.c', 'options/settings.c',
  'options/checks.c', 'options/condition.c', 'options/figure.c',
  'options/filters.c', 'options/regions.c', 'options/json_argument.c',
  'frames/raw.c', 'frames/source.c', 'reader/reader.c', 'frames/container.c', 'frames/chunks.c',
  'pictures/decoder.c', 'pictures/kinds.c', 'pictures/output.c', 'pictures/picture.c', 'pictures/library.c',
  'pictures/array.c', 'pictures/png.c', 'pictures/fits.c',
  'pictures/tiff.c', 'pictures/tiff_file.c', 'pictures/tiff_page.c', 'pictures/tiff_samples.c',
  'references/record.c', 'references/fetch.c', 'references/forget.c',
  'references/plane.c', 'references/recording.c', 'references/uploads.c',
  'send/send.c', 'send/input.c', 'send/feed.c', 'send/sniff.c', 'send/csv.c', 'send/columns.c', 'send/cell.c',
  'formats/formats.c',
  'streams/tune.c', 'streams/learn.c',
  'snapshot/snapshot.c', 'snapshot/shot.c', 'snapshot/levels.c', 'snapshot/overlay.c', 'snapshot/caption.c',
  'snapshot/canvas.c', 'snapshot/font.c',
  'bench/bench.c', 'bench/load.c', 'bench/workload.c', 'bench/checker.c',
  'bench/process.c', 'bench/report.c')
command_deps = [framestat_dep, protocol_dep, health_dep, threads_dep, dependency('libpng', include_type: 'system'),
  cc.find_library('resolv')] # base64
# Their headers only: pictures/library.c loads them.
foreach name : ['libtiff-4', 'cfitsio']
  command_deps += dependency(name, include_type: 'system').partial_dependency(compile_args: true, includes: true)
endforeach

subdir('status')
subdir('top')
subdir('watch')
