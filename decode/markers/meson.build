# Needs no libjpeg, so that the parser can use it too.
markers_dep = declare_dependency(
  link_with: static_library('markers', 'notes.c', 'previews.c', 'search.c', 'survey.c', 'video.c', 'walk.c',
    dependencies: stats_dep),
  dependencies: stats_dep)
