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

      # With `health`, the stream's own `offline` decides. Otherwise this looks a day back, because a restarted
      # daemon has forgotten its streams.
      - alert: FramestatCameraSilent
        expr: >
          max without (alarm) (framestat_stream_alarm{alarm="offline"}) == 1
          or (time() - max_over_time(framestat_stream_last_frame_timestamp_seconds{stream!~"[0-9]+"}[1d]) > 60
              unless ignoring (alarm) framestat_stream_alarm{alarm="offline"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stream }} has stopped sending frames"

      # The daemon has already waited before it raises an alarm, so these three have no `for`.
      - alert: FramestatPictureFrozen
        expr: max without (alarm) (framestat_stream_alarm{stream!~"[0-9]+", alarm="frozen"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} keeps sending the same picture"

      - alert: FramestatPictureDark
        expr: max without (alarm) (framestat_stream_alarm{stream!~"[0-9]+", alarm="dark"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} is dark"

      - alert: FramestatAlarm
        expr: framestat_stream_alarm{stream!~"[0-9]+", alarm!~"offline|frozen|dark"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} has the alarm {{ $labels.alarm }}"

      # A few rejects are a line's normal work. Change the share to suit yours.
      - alert: FramestatChecksFailing
        expr: >
          rate(framestat_stream_failed_total{stream!~"[0-9]+"}[5m]) > 0.1 * (rate(framestat_stream_frames_total[5m])
          + rate(framestat_stream_errors_total[5m]) + rate(framestat_stream_dropped_total[5m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the frames of {{ $labels.stream }} fail their checks"

      - alert: FramestatFramesMissed
        expr: increase(framestat_stream_missed_total{stream!~"[0-9]+"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Frames of {{ $labels.stream }} are lost before they reach the daemon"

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
