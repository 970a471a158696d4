# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a camera that stops is silent, even once a restart has made the daemon forget it
    interval: 1m
    input_series:
      - {series: 'framestat_stream_last_frame_timestamp_seconds{stream="alive"}', values: "0+60x30"}
      - {series: 'framestat_stream_last_frame_timestamp_seconds{stream="door"}', values: "0+60x5 300x4 stale"}
      - {series: 'framestat_stream_last_frame_timestamp_seconds{stream="17"}', values: "0x30"}
    alert_rule_test:
      - {eval_time: 5m, alertname: FramestatCameraSilent, exp_alerts: []}
      - eval_time: 7m
        alertname: FramestatCameraSilent
        exp_alerts: &silent
          - exp_labels: {severity: critical, stream: door}
            exp_annotations: {summary: door has sent no frame for over a minute}
      - {eval_time: 30m, alertname: FramestatCameraSilent, exp_alerts: *silent}

  - name: frozen and dark need frames to keep coming, and every channel to agree
    interval: 1m
    input_series:
      - {series: 'framestat_stream_frames_total{stream="door"}', values: "0+600x20"}
      - {series: 'framestat_stream_motion_identical{stream="door"}', values: "0x4 1x16"}
      - {series: 'framestat_stream_mean{stream="door"}', values: "90x4 16x16"}
      - {series: 'framestat_stream_frames_total{stream="ended"}', values: "7x20"}
      - {series: 'framestat_stream_motion_identical{stream="ended"}', values: "1x20"}
      - {series: 'framestat_stream_mean{stream="ended"}', values: "0x20"}
      - {series: 'framestat_stream_frames_total{stream="red"}', values: "0+600x20"}
      - {series: 'framestat_stream_motion_identical{stream="red", channel="r"}', values: "0x20"}
      - {series: 'framestat_stream_motion_identical{stream="red", channel="b"}', values: "1x20"}
      - {series: 'framestat_stream_mean{stream="red", channel="r"}', values: "200x20"}
      - {series: 'framestat_stream_mean{stream="red", channel="b"}', values: "0x20"}
      - {series: 'framestat_stream_frames_total{stream="yuv"}', values: "0+600x20"}
      - {series: 'framestat_stream_mean{stream="yuv", channel="y"}', values: "90x4 16x16"}
      - {series: 'framestat_stream_mean{stream="yuv", channel="u"}', values: "128x20"}
    alert_rule_test:
      - {eval_time: 8m, alertname: FramestatPictureFrozen, exp_alerts: []}
      - {eval_time: 8m, alertname: FramestatPictureDark, exp_alerts: []}
      - eval_time: 12m
        alertname: FramestatPictureFrozen
        exp_alerts:
          - exp_labels: {severity: warning, stream: door}
            exp_annotations: {summary: door keeps sending the same picture}
      - eval_time: 12m
        alertname: FramestatPictureDark
        exp_alerts:
          - exp_labels: {severity: warning, stream: door}
            exp_annotations: {summary: door is dark}
          - exp_labels: {severity: warning, stream: yuv}
            exp_annotations: {summary: yuv is dark}

  - name: any drop alerts for a while, but errors only when they last
    interval: 1m
    input_series:
      - {series: 'framestat_stream_dropped_total{stream="door"}', values: "0x5 3x15"}
      - {series: 'framestat_stream_errors_total{stream="door"}', values: "0x5 1x15"}
      - {series: 'framestat_stream_errors_total{stream="yard"}', values: "0+5x20"}
    alert_rule_test:
      - {eval_time: 5m, alertname: FramestatFramesDropped, exp_alerts: []}
      - eval_time: 7m
        alertname: FramestatFramesDropped
        exp_alerts:
          - exp_labels: {severity: warning, stream: door}
            exp_annotations: {summary: Frames of door are being dropped}
      - {eval_time: 15m, alertname: FramestatFramesDropped, exp_alerts: []}
      - eval_time: 7m
        alertname: FramestatFramesFailing
        exp_alerts:
          - exp_labels: {severity: warning, stream: yard}
            exp_annotations: {summary: Frames of yard keep failing; see framestat watch}

  - name: the daemon or the timer stops
    interval: 1m
    input_series:
      - {series: framestat_up, values: "1x4 0x5"}
      - {series: 'node_textfile_mtime_seconds{file="/a/framestat.prom"}', values: "0+60x5 300x4"}
      - {series: 'node_textfile_mtime_seconds{file="/a/apt.prom"}', values: "0x10"}
    alert_rule_test:
      - {eval_time: 5m, alertname: FramestatDown, exp_alerts: []}
      - {eval_time: 5m, alertname: FramestatMetricsStale, exp_alerts: []}
      - eval_time: 7m
        alertname: FramestatDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: framestatd is not answering}
      - eval_time: 9m
        alertname: FramestatMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, file: /a/framestat.prom}
            exp_annotations: {summary: "framestat's metrics are no longer written; check framestat-metrics.timer"}
