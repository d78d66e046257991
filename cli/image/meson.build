# The benchmark reads its pictures through this too. Whoever uses it also links libdwt.
image_io = static_library('dwt-image-io',
  'assemble.c', 'descriptor.c', 'flat.c', 'image.c', 'netpbm.c', 'npy.c', 'pgx.c', 'png.c', 'publish.c', 'raw.c',
  'reader.c', 'report.c', 'rights.c', 'samples.c', 'sink.c', 'source.c', 'temporary.c', 'text.c', 'tiff_deflate.c',
  'tiff_file.c', 'tiff_pages.c', 'tiff_read.c', 'tiff_write.c', metadata_sources,
  include_directories: private_includes,
  dependencies: image_libraries + system_deps)
image_io_dep = declare_dependency(link_with: image_io, include_directories: private_includes,
  dependencies: image_libraries + system_deps)
