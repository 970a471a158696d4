install_man('framestat.1', 'framestatd.8')
if aravis_dep.found()
  install_man('framestat-capture.8')
endif
