config_dep = declare_dependency(
  link_with: static_library('config', 'engine_keys.c', 'file.c', 'flags.c', 'load.c', 'processors.c',
    dependencies: protocol_dep),
  dependencies: protocol_dep)

example_config = files('framestat.json')
install_data(example_config, install_dir: get_option('sysconfdir') / 'framestat')
