project('libdwt', 'c',
  version: '1.1.0',
  license: 'BSD-2-Clause',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=release'])

cc = meson.get_compiler('c')
# Equal floats on every back end need unfused arithmetic, and 5/3 sums must wrap as they do on the GPU.
arithmetic_flags = ['-ffp-contract=off', '-fwrapv', '-fno-math-errno']
add_project_arguments(arithmetic_flags, '-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  '-Wvla', language: 'c')
sanitized = get_option('b_sanitize') != 'none'
if sanitized
  # clang warns that it cannot vectorise instrumented loops.
  add_project_arguments('-DDWT_SANITIZED', cc.get_id() == 'clang' ? '-Wno-pass-failed' : [], language: ['c', 'cpp'])
endif

public_includes = include_directories('include')
private_includes = [include_directories('.'), public_includes]
system_deps = [dependency('threads'), cc.find_library('m', required: false)]

# The folders below add to these lists.
core_sources = []      # built once
vector_sources = []    # built for each instruction set
cuda_host_sources = [] # C that calls the CUDA runtime
cuda_kernel_sources = []

subdir('kernels')
subdir('lib')
subdir('lib/openjp2')
subdir('cli')
if not get_option('python') and (not meson.is_subproject() or get_option('tests').enabled())
  subdir('samples')
  subdir('tests')
endif
subdir('python')
