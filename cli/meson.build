image_libraries = [
  dependency('libpng', required: get_option('cli'), disabler: true),
  dependency('libtiff-4', version: '>= 4.1', required: get_option('cli'), disabler: true),
  dependency('expat', required: get_option('cli'), disabler: true),
  dependency('zlib', required: get_option('cli'), disabler: true),
]

# The benchmark and the fuzzers read files through this too. Whoever uses it also links libdwt.
image_io = static_library('dwt-image-io',
  'io/descriptor.c', 'io/paths.c', 'io/publish.c', 'io/report.c', 'io/rights.c', 'io/samples.c', 'io/sink.c',
  'io/source.c', 'io/temporary.c',
  'metadata/boxes.c', 'metadata/chunks.c', 'metadata/directory.c', 'metadata/epsg.c', 'metadata/gdal.c',
  'metadata/georeference.c', 'metadata/gml.c', 'metadata/metadata.c', 'metadata/part.c', 'metadata/previews.c',
  'metadata/sidecars.c', 'metadata/tags.c', 'metadata/xml.c',
  'image/assemble.c', 'image/flat.c', 'image/formats.c', 'image/netpbm.c', 'image/npy.c', 'image/npy_picture.c',
  'image/pfm.c', 'image/pgx.c', 'image/png.c',
  'image/png_idat.c', 'image/raw.c', 'image/reader.c', 'image/registry.c', 'image/strips.c', 'image/text.c',
  'image/tiff.c', 'image/tiff_deflate.c',
  'image/tiff_file.c', 'image/tiff_pages.c', 'image/tiff_read.c', 'image/tiff_write.c', 'image/writer.c',
  include_directories: private_includes,
  dependencies: image_libraries + system_deps)
image_io_dep = declare_dependency(link_with: image_io, include_directories: private_includes,
  dependencies: image_libraries + system_deps)

is_movable = get_option('bindir') == 'bin' and not get_option('libdir').startswith('/')

# Apart from libdwt, so that the tests can also link it with the stand-in for CUDA.
cli_commands = static_library('dwt-cli-commands', 'main.c',
  'support/arguments.c', 'support/console.c', 'support/options.c', 'support/record.c', 'support/values.c',
  'run/additions.c', 'run/batch.c', 'run/convert.c', 'run/difference.c', 'run/existing.c', 'run/file_list.c', 'run/folders.c',
  'run/picture.c', 'run/picture_metadata.c', 'run/placement.c', 'run/profile.c', 'run/rivals.c', 'run/verify.c',
  'run/worker.c',
  'commands/compare.c', 'commands/conversion.c', 'commands/decode.c', 'commands/devices.c', 'commands/drawing.c',
  'commands/encode.c', 'commands/encode_options.c', 'commands/info.c', 'commands/info_metadata.c', 'commands/run.c',
  'commands/transcode.c', 'commands/transform.c',
  c_args: ['-DDWT_HAS_OPENJP2=@0@'.format(openjpeg.found().to_int()),
    '-DDWT_OPENJP2_INSTALLED="@0@"'.format((is_movable ? '..' : get_option('prefix')) / openjp2_folder)],
  dependencies: image_io_dep)
cli_commands_dep = declare_dependency(link_whole: cli_commands, dependencies: image_io_dep)

# The loader may not search the prefix, or may not have been told yet that the library is there.
library_path = (is_movable ? '$ORIGIN/..' : get_option('prefix')) / get_option('libdir')
is_static = get_option('default_library') == 'static'
# The commands keep tables of components on the stack. musl takes the size of a thread's from the program's header.
dwt_cli = executable('dwt-cli',
  link_args: '-Wl,-z,stack-size=@0@'.format(8 * 1024 * 1024),
  dependencies: [cli_commands_dep, is_static ? dwt_static_dep : dwt_dep],
  install_rpath: is_static or get_option('prefix') == '/usr' ? '' : library_path,
  install: true)

if not is_disabler(dwt_cli)
  install_man(configure_file(input: 'dwt-cli.1.in', output: 'dwt-cli.1',
    configuration: {'VERSION': meson.project_version()}))
  install_data('dwt-cli.bash', rename: 'dwt-cli', install_dir: get_option('datadir') / 'bash-completion/completions')
endif
