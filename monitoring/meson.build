foreach unit : ['framestat-metrics.service', 'framestat-mqtt.service']
  configure_file(input: unit + '.in', output: unit,
    configuration: {'command': get_option('prefix') / get_option('bindir') / 'framestat'},
    install_dir: 'lib/systemd/system')
endforeach
install_data('framestat-metrics.timer', install_dir: 'lib/systemd/system')
install_data('alerts.yml', install_dir: get_option('datadir') / 'framestat')
