configure_file(input: 'framestat-metrics.service.in', output: 'framestat-metrics.service',
  configuration: {'command': get_option('prefix') / get_option('bindir') / 'framestat'},
  install_dir: 'lib/systemd/system')
install_data('framestat-metrics.timer', install_dir: 'lib/systemd/system')
install_data('alerts.yml', install_dir: get_option('datadir') / 'framestat')
