# Prometheus alert rules for framestat. A stream whose name is a number was never named: it isn't a camera.
groups:
  - name: framestat
    rules:
      - alert: FramestatDown
        expr: framestat_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "framestatd is not answering"

      - alert: FramestatMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?framestat[^/]*[.]prom"} > 120
        labels: {severity: warning}
        annotations:
          summary: "framestat's metrics are no longer written; check framestat-metrics.timer"

      # A restarted daemon has forgotten its streams, so this looks a day back.
      - alert: FramestatCameraSilent
        expr: time() - max_over_time(framestat_stream_last_frame_timestamp_seconds{stream!~"[0-9]+"}[1d]) > 60
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stream }} has sent no frame for over a minute"

      # Needs the statistic `motion`. A live sensor's noise changes some block in every frame.
      - alert: FramestatPictureFrozen
        expr: >
          min without (channel) (framestat_stream_motion_identical{stream!~"[0-9]+"}) == 1
          and increase(framestat_stream_frames_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} keeps sending the same picture"

      # Needs the statistic `mean`. The level suits 8 bits, where video-range black is 16.
      - alert: FramestatPictureDark
        expr: >
          max without (channel) (framestat_stream_mean{stream!~"[0-9]+", channel!~"u|v"}) < 20
          and increase(framestat_stream_frames_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} is dark"

      - alert: FramestatFramesDropped
        expr: increase(framestat_stream_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Frames of {{ $labels.stream }} are being dropped"

      - alert: FramestatFramesFailing
        expr: increase(framestat_stream_errors_total{stream!~"[0-9]+"}[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Frames of {{ $labels.stream }} keep failing; see framestat watch"
