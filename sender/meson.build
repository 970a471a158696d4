# Shared by the GStreamer element and the capture service.
