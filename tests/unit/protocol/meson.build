transcript_source = files('transcript.c')
stream_sources = transcript_source + files('streams.c')

foreach name, needs : {
  'messages': [stream_sources, protocol_dep],
  'containers': [stream_sources, protocol_dep],
  'settings': [[], protocol_dep],
  'reply_bounds': [[], protocol_dep],
  'npy': [[], protocol_dep],
  'digits': [[], protocol_dep],
  'decode': [[], decode_dep],
  'config': [[], config_dep],
  'processors': [[], config_dep],
}
  test(name,
    executable('test_' + name, 'test_' + name + '.c', needs[0],
      c_args: '-Wno-unused-parameter', # cmocka's `state`
      dependencies: [needs[1], cmocka_dep]),
    env: {'FRAMESTAT_EXAMPLE_CONFIG': meson.project_source_root() / 'config/framestat.json'},
    suite: 'unit', timeout: 120)
endforeach
