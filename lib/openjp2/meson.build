# Only OpenJPEG's header is used. Its library is never linked.
openjpeg = dependency('libopenjp2', version: '>= 2.5', include_type: 'system', method: 'pkg-config',
  required: get_option('openjp2').disable_auto_if(get_option('python') or meson.is_subproject()))
openjp2_folder = get_option('libdir') / 'dwt/openjp2'
if not openjpeg.found()
  subdir_done()
endif
openjpeg_header = openjpeg.partial_dependency(compile_args: true, includes: true)

# With its own copy of libdwt it needs no search path. Idle threads outlive a dlclose(), so it is never unloaded.
libopenjp2 = shared_library('openjp2', 'channels.c', 'codec.c', 'contexts.c', 'decode.c', 'describe.c', 'encode.c',
  'image.c', 'input.c', 'parameters.c', 'planes.c', 'read_ahead.c', 'stream.c', 'tile_loop.c', 'window.c',
  name_suffix: 'so.7',
  include_directories: private_includes,
  dependencies: [openjpeg_header, system_deps + cuda_deps],
  link_with: libdwt_static,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: openjp2_folder)
