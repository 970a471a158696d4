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
            exp_annotations: {summary: door has stopped sending frames}
      - {eval_time: 30m, alertname: FramestatCameraSilent, exp_alerts: *silent}

  - name: with health, offline decides, also for a camera that is seldom triggered or has never sent
    interval: 1m
    input_series:
      - {series: 'framestat_stream_last_frame_timestamp_seconds{stream="triggered"}', values: "0x20"}
      - {series: 'framestat_stream_alarm{stream="triggered", alarm="offline"}', values: "0x9 1x10"}
      - {series: 'framestat_stream_alarm{stream="never", alarm="offline"}', values: "1x20"}
    alert_rule_test:
      - eval_time: 5m
        alertname: FramestatCameraSilent
        exp_alerts:
          - &never
            exp_labels: {severity: critical, stream: never}
            exp_annotations: {summary: never has stopped sending frames}
      - eval_time: 12m
        alertname: FramestatCameraSilent
        exp_alerts:
          - *never
          - exp_labels: {severity: critical, stream: triggered}
            exp_annotations: {summary: triggered has stopped sending frames}
      - {eval_time: 12m, alertname: FramestatAlarm, exp_alerts: []}

  - name: each alarm makes one alert while it is active, and a low mean or a still picture makes none
    interval: 1m
    input_series:
      - {series: 'framestat_stream_alarm{stream="door", alarm="frozen"}', values: "0x4 1x4 0x10"}
      - {series: 'framestat_stream_alarm{stream="door", alarm="dark"}', values: "0x4 1x4 0x10"}
      - {series: 'framestat_stream_alarm{stream="door", alarm="blurred"}', values: "0x20"}
      - {series: 'framestat_stream_alarm{stream="yard", alarm="scene_change"}', values: "0x4 1x4 0x10"}
      - {series: 'framestat_stream_alarm{stream="17", alarm="dark"}', values: "1x20"}
      - {series: 'framestat_stream_frames_total{stream="beam"}', values: "0+600x20"}
      - {series: 'framestat_stream_motion_identical{stream="beam"}', values: "1x20"}
      - {series: 'framestat_stream_mean{stream="beam"}', values: "2x20"}
    alert_rule_test:
      - eval_time: 6m
        alertname: FramestatPictureFrozen
        exp_alerts:
          - exp_labels: {severity: warning, stream: door}
            exp_annotations: {summary: door keeps sending the same picture}
      - eval_time: 6m
        alertname: FramestatPictureDark
        exp_alerts:
          - exp_labels: {severity: warning, stream: door}
            exp_annotations: {summary: door is dark}
      - eval_time: 6m
        alertname: FramestatAlarm
        exp_alerts:
          - exp_labels: {severity: warning, stream: yard, alarm: scene_change}
            exp_annotations: {summary: yard has the alarm scene_change}
      - {eval_time: 12m, alertname: FramestatPictureFrozen, exp_alerts: []}
      - {eval_time: 12m, alertname: FramestatPictureDark, exp_alerts: []}
      - {eval_time: 12m, alertname: FramestatAlarm, exp_alerts: []}

  - name: checks alert by their share of the frames, and a missed frame for a while
    interval: 1m
    input_series:
      - {series: 'framestat_stream_frames_total{stream="good"}', values: "0+600x20"}
      - {series: 'framestat_stream_errors_total{stream="good"}', values: "0x20"}
      - {series: 'framestat_stream_dropped_total{stream="good"}', values: "0x20"}
      - {series: 'framestat_stream_failed_total{stream="good"}', values: "0+50x20"}
      - {series: 'framestat_stream_frames_total{stream="bad"}', values: "0+600x20"}
      - {series: 'framestat_stream_errors_total{stream="bad"}', values: "0x20"}
      - {series: 'framestat_stream_dropped_total{stream="bad"}', values: "0x20"}
      - {series: 'framestat_stream_failed_total{stream="bad"}', values: "0+70x20"}
      - {series: 'framestat_stream_missed_total{stream="bad"}', values: "0x5 2x15"}
    alert_rule_test:
      - {eval_time: 3m, alertname: FramestatChecksFailing, exp_alerts: []}
      - eval_time: 12m
        alertname: FramestatChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, stream: bad}
            exp_annotations: {summary: Over a tenth of the frames of bad fail their checks}
      - eval_time: 7m
        alertname: FramestatFramesMissed
        exp_alerts:
          - exp_labels: {severity: warning, stream: bad}
            exp_annotations: {summary: Frames of bad are lost before they reach the daemon}
      - {eval_time: 15m, alertname: FramestatFramesMissed, exp_alerts: []}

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
