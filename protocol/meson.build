protocol_sources = files(
  'containers/netpbm.c', 'containers/npy.c', 'containers/signature.c',
  'containers/y4m.c',
  'parser/end.c', 'parser/jpegs.c', 'parser/parser.c', 'parser/state.c',
  'replies/arrays.c', 'replies/cost.c', 'replies/digit_runs.c', 'replies/digits.c', 'replies/figure_json.c',
  'replies/judgement.c', 'replies/line_keys.c', 'replies/lines.c', 'replies/reply.c', 'replies/settings_print.c',
  'replies/status.c', 'replies/text.c',
  'requests/check_json.c', 'requests/command.c', 'requests/format_refusal.c', 'requests/header.c',
  'requests/json_scan.c', 'requests/json_value.c', 'requests/operator_json.c', 'requests/path.c',
  'requests/planes.c', 'requests/region_json.c', 'requests/request.c', 'requests/settings_json.c',
  'checks/figures.c',
)

if host_machine.cpu_family() == 'x86_64'
  protocol_sources += files('replies/digits_avx2.c', 'replies/digits_avx512.c')
endif

protocol_dep = declare_dependency(
  link_with: static_library('protocol', protocol_sources,
    # limits.h here must not hide the system's.
    implicit_include_directories: false,
    dependencies: [stats_dep, health_dep, markers_dep, cjson_dep]),
  dependencies: [stats_dep, health_dep, markers_dep, cjson_dep])
