# `meson test` replays the corpus. To look for new faults, in a scratch folder that takes the new inputs:
#   CC=clang CFLAGS=-fsanitize=fuzzer-no-link meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined \
#       -Db_lundef=false -Dcuda=disabled
#   ninja -C build-fuzz tests/fuzz/fuzz_stream
#   build-fuzz/tests/fuzz/fuzz_stream -max_total_time=300 "$(mktemp -d)" tests/fuzz/corpus/messages
foreach name, target : {
  'stream': {'sources': transcript_source, 'library': protocol_dep, 'corpora': ['messages', 'containers', 'mjpeg']},
  'jpeg': {'sources': [], 'library': decode_dep, 'corpora': ['jpeg']},
  'card_jpeg': {'sources': [], 'library': jpeg_model_dep, 'corpora': ['card_jpeg']},
  'bslz4': {'sources': [], 'library': chunks_dep, 'corpora': ['bslz4']},
  'npy': {'sources': [], 'library': protocol_dep, 'corpora': ['npy']},
  'config': {'sources': [], 'library': config_dep, 'corpora': ['config']},
}
  sources = ['fuzz_' + name + '.c', target['sources']]
  replay = executable('replay_' + name, 'replay.c', sources, dependencies: target['library'])
  foreach corpus : target['corpora']
    test('corpus-' + corpus, replay, args: meson.current_source_dir() / 'corpus' / corpus,
      suite: 'unit', timeout: 120)
  endforeach
  if get_option('fuzz')
    executable('fuzz_' + name, sources, dependencies: target['library'], link_args: '-fsanitize=fuzzer')
  endif
endforeach
