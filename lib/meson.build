subdir('base')
subdir('plan')
subdir('format')
subdir('cpu')
subdir('cuda')
subdir('schedule')
subdir('decode')
subdir('encode')
subdir('api')

# Everything but the CUDA side, which the tests swap for a stand-in.
core_objects = vector_objects + static_library('dwt-core', core_sources,
  c_args: '-DDWT_VERSION="@0@"'.format(meson.project_version()),
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  build_by_default: false).extract_all_objects(recursive: false)

libdwt_static = static_library('dwt', cuda_kernel_objects,
  objects: [core_objects, cuda_objects],
  dependencies: system_deps + cuda_deps,
  install: true)
libdwt_shared = shared_library('dwt', cuda_kernel_objects,
  objects: [core_objects, cuda_objects],
  dependencies: system_deps + cuda_deps,
  link_args: '-Wl,--exclude-libs,ALL',
  version: meson.project_version(),
  install: true)

dwt_dep = declare_dependency(link_with: libdwt_shared, include_directories: public_includes)
dwt_static_dep = declare_dependency(link_with: libdwt_static, include_directories: public_includes,
  dependencies: system_deps + cuda_deps)

meson.override_dependency('dwt', get_option('default_library') == 'static' ? dwt_static_dep : dwt_dep)

install_subdir('../include/dwt', install_dir: get_option('includedir'))
import('pkgconfig').generate(libdwt_shared,
  name: 'dwt',
  description: 'HTJ2K, JPEG 2000 and wavelets on GPU and CPU',
  libraries_private: system_deps + cuda_libraries)
