image_libraries = [
  dependency('libpng', required: get_option('cli'), disabler: true),
  dependency('libtiff-4', version: '>= 4.1', required: get_option('cli'), disabler: true),
  dependency('expat', required: get_option('cli'), disabler: true),
  dependency('zlib', required: get_option('cli'), disabler: true),
]
metadata_sources = files('metadata/boxes.c', 'metadata/chunks.c', 'metadata/directory.c', 'metadata/epsg.c',
  'metadata/gdal.c', 'metadata/georeference.c', 'metadata/gml.c', 'metadata/metadata.c', 'metadata/part.c',
  'metadata/previews.c', 'metadata/sidecars.c', 'metadata/tags.c', 'metadata/xml.c', 'paths.c')
subdir('image')

# Apart from libdwt, so that the tests can also link it with the stand-in for CUDA.
cli_commands = static_library('dwt-cli-commands',
  'arguments.c', 'console.c', 'convert.c', 'difference.c', 'drawing.c', 'existing.c', 'main.c', 'options.c', 'picture.c',
  'picture_metadata.c',
  'profile.c', 'record.c', 'values.c', 'verify.c', 'worker.c',
  'batch/batch.c', 'batch/file_list.c', 'batch/folders.c', 'batch/placement.c', 'batch/rivals.c',
  'compare.c', 'decode.c', 'devices.c', 'encode.c', 'info.c', 'info_metadata.c', 'transcode.c', 'transform.c',
  dependencies: image_io_dep)
cli_commands_dep = declare_dependency(link_whole: cli_commands, dependencies: image_io_dep)

dwt_cli = executable('dwt-cli', dependencies: [cli_commands_dep, dwt_static_dep], install: true)

if not is_disabler(dwt_cli)
  install_man(configure_file(input: 'dwt-cli.1.in', output: 'dwt-cli.1',
    configuration: {'VERSION': meson.project_version()}))
  install_data('dwt-cli.bash', rename: 'dwt-cli', install_dir: get_option('datadir') / 'bash-completion/completions')
endif
