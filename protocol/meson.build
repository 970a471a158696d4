protocol_sources = files(
  'header.c', 'jpeg_framing.c', 'json_scan.c', 'json_value.c', 'netpbm.c', 'parser.c', 'parser_end.c',
  'request.c', 'settings_json.c', 'settings_print.c', 'signature.c', 'y4m.c',
  'digit_runs.c', 'digits.c', 'figure_json.c', 'reply.c', 'text.c',
)

if host_machine.cpu_family() == 'x86_64'
  protocol_sources += files('digits_avx2.c', 'digits_avx512.c')
endif

protocol_dep = declare_dependency(
  link_with: static_library('protocol', protocol_sources,
    # limits.h here must not hide the system's.
    implicit_include_directories: false,
    dependencies: [stats_dep, cjson_dep]),
  dependencies: [stats_dep, cjson_dep])
